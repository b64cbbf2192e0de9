#include "ptxopt/Transforms/Utils/CaseSizes.h"

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Transforms/Utils/CaseBudget.h"

namespace ptxopt {

uint64_t CaseSizes::of(ArrayRef<Function *> targets) {
  uint64_t size = 0;
  for (Function *target : targets)
    size += of(*target);
  return size;
}

uint64_t CaseSizes::of(Function &target) {
  // About the most that the inliner takes.
  constexpr uint64_t largest = 3000;
  if (auto known = sizes_.find(&target); known != sizes_.end())
    return known->second;
  uint64_t size = CaseBudget::testSize + codeSize(target);
  for (const CallPaths::Edge &edge : paths_.edgesFrom(target))
    if (edge.call->isIndirect() && !paths_.isRecursive(target))
      size += of(*edge.callee);
  return sizes_[&target] = std::min(size, largest);
}

} // namespace ptxopt
