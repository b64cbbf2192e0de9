#include "ptxopt/Transforms/Utils/CaseBudget.h"

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

constexpr size_t maxCases = 500;
/// The device functions together get the room of this many callers.
constexpr size_t sharesOfFunctions = 3;

bool CaseBudget::admit(const Function &caller, ArrayRef<Function *> targets) {
  if (targets.size() < 2)
    return true;
  SmallVector<const Function *, 2> payers = {&caller};
  if (!caller.isKernel)
    payers.push_back(nullptr);
  for (const Function *payer : payers) {
    size_t shares = payer ? 1 : sharesOfFunctions;
    if (Cases cases = spent_.lookup(payer);
        cases.count > shares * maxCases && cases.size > shares * maxSize_)
      return false;
  }
  for (const Function *payer : payers) {
    spent_[payer].count += targets.size();
    spent_[payer].size += sizeOf(targets);
  }
  return true;
}

size_t CaseBudget::sizeOf(ArrayRef<Function *> targets) {
  size_t size = 0;
  for (const Function *target : targets) {
    auto [known, isNew] = sizes_.try_emplace(target);
    size += isNew ? known->second = testSize + codeSize(*target) : known->second;
  }
  return size;
}

} // namespace ptxopt
