// Chooses the functions that the next run of the passes leaves as small as it can.

#pragma once

#include "ptxopt/Driver/Limits/StackBudget.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

namespace ptxopt {

/// Each step costs a run of the passes and of ptxas, so there are only three:
///
/// 1. The recursions in which a frame grew.
/// 2. All the code of the kernels in which one is still larger, since a branch anywhere in a kernel
///    can make each of its calls save a barrier.
/// 3. Without the kernels that are no better off for it, and without the functions whose frames it
///    made larger still.
class FrameBackOff {
public:
  /// A frame of a stock kernel that has grown.
  struct Growth {
    Function *kernel;
    StackOverrun::Frame frame;
  };

  /// Returns whether functions() has changed.
  bool step(ArrayRef<Growth> growths, const CallPaths &stock,
            function_ref<void(const Twine &)> remark);

  bool contains(StringRef function) const { return small_.contains(function); }
  std::vector<std::string> functions() const {
    return {small_.keys().begin(), small_.keys().end()};
  }

private:
  enum class Step : uint8_t { Recursions, Kernels, Undo, Done };

  /// For each kernel, the most times that one of its frames is as large as in the stock build.
  using Factors = llvm::MapVector<Function *, double>;

  static Factors worstFactors(ArrayRef<Growth> growths);
  void releaseKernels(ArrayRef<Growth> growths, const CallPaths &stock,
                      function_ref<void(const Twine &)> remark);

  Step next_ = Step::Recursions;
  llvm::StringSet<> small_;
  /// The frames before the first step.
  llvm::StringMap<unsigned> firstSizes_;
  Factors firstFactors_;
};

} // namespace ptxopt
