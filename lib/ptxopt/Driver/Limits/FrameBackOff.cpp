#include "ptxopt/Driver/Limits/FrameBackOff.h"

#include "ptxopt/Transforms/Utils/Describe.h"

namespace ptxopt {

FrameBackOff::Factors FrameBackOff::worstFactors(ArrayRef<Growth> growths) {
  Factors factors;
  for (const auto &[kernel, frame] : growths)
    factors[kernel] = std::max(factors[kernel], double(frame.bytes) / frame.stockBytes);
  return factors;
}

/// Indirect calls are slow, under portable-calls slower than in the stock build.
void FrameBackOff::releaseKernels(ArrayRef<Growth> growths, const CallPaths &stock,
                                  function_ref<void(const Twine &)> remark) {
  Factors now = worstFactors(growths);
  // A kernel may have lost by the functions that it shares with another.
  for (Function *kernel : llvm::make_first_range(now))
    firstFactors_.insert({kernel, 1});
  std::vector<Function *> helped, others;
  for (auto [kernel, factor] : firstFactors_)
    (now.lookup(kernel) < factor ? helped : others).push_back(kernel);
  std::vector<Function *> reached = stock.reachableFrom(helped);
  llvm::DenseSet<Function *> needed(reached.begin(), reached.end());
  for (Function *kernel : others) {
    bool isReleased = false;
    for (Function *function : stock.reachableFrom(kernel))
      isReleased |= !needed.contains(function) && small_.erase(function->name());
    if (isReleased)
      remark("indirect calls save kernel " + quotedName(*kernel) +
             " no stack, so it gets direct ones after all");
  }
}

bool FrameBackOff::step(ArrayRef<Growth> growths, const CallPaths &stock,
                        function_ref<void(const Twine &)> remark) {
  if (growths.empty() || next_ == Step::Done)
    return false;
  Step step = std::exchange(next_, Step(int(next_) + 1));
  size_t before = small_.size();
  if (step == Step::Recursions)
    firstFactors_ = worstFactors(growths);
  if (step == Step::Undo)
    releaseKernels(growths, stock, remark);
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
