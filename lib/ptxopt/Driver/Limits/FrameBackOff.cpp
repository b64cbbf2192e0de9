#include "ptxopt/Driver/Limits/FrameBackOff.h"

#include "ptxopt/Transforms/Utils/Describe.h"

namespace ptxopt {

bool FrameBackOff::step(ArrayRef<Growth> growths, const CallPaths &stock,
                        function_ref<void(const Twine &)> remark) {
  if (growths.empty() || next_ == Step::Done)
    return false;
  Step step = std::exchange(next_, Step(int(next_) + 1));
  size_t before = small_.size();
  for (const auto &[kernel, frame] : growths) {
    if (step == Step::Recursions && firstSizes_.try_emplace(frame.function, frame.bytes).second) {
      remark(frame.describe() + ", so the calls of its recursion stay indirect");
      auto &grown = cast<Function>(*kernel->module().lookUp(frame.function));
      for (Function *function : stock.reachableFrom(&grown))
        if (stock.groupOf(*function) == stock.groupOf(grown))
          small_.insert(function->name());
    } else if (step == Step::Kernels && !small_.contains(kernel->name())) {
      remark(frame.describe() + ", so all calls of kernel " + quotedName(*kernel) +
             " stay indirect");
      for (Function *function : stock.reachableFrom(kernel))
        small_.insert(function->name());
    } else if (step == Step::Undo && firstSizes_.contains(frame.function) &&
               frame.bytes > firstSizes_[frame.function]) {
      small_.erase(frame.function);
    }
  }
  return small_.size() != before;
}

} // namespace ptxopt
