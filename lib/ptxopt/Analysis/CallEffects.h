// What a call does to memory: through each pointer that it is given, and otherwise.

#pragma once

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/PointerTrace.h"

namespace ptxopt {

/// It depends on the world, so it is constructed directly. It stays true while passes keep the
/// meaning of each function.
class CallEffects {
public:
  CallEffects(Module &module, AnalysisManager &analyses, bool isClosedWorld);

  /// What the function, and all that it calls, does through a parameter.
  PointerUse ofParameter(const Function &function, unsigned index) const;
  PointerUse ofArgument(const Instruction &call, unsigned index) const;
  /// The use by the traced function and by those to which it lends the pointer.
  PointerUse total(const PointerTrace &trace) const;
  /// Visits each pointer through which an instruction or a call may write. Returns false if it
  /// may also write elsewhere, or synchronize.
  bool forEachWrite(Instruction &instruction, function_ref<void(const Symbol *)> visit) const;

private:
  struct Summary {
    SmallVector<PointerUse, 0> parameters;
    /// Whether it may synchronize, or write anything but its frames and through its parameters.
    bool hasOtherEffects = false;

    bool operator==(const Summary &) const = default;
  };
  /// The parameters in order, and then the `.local` variables.
  using Traces = std::vector<PointerTrace>;

  Summary summarize(Function &function, const Traces &traces) const;

  llvm::DenseMap<const Function *, Summary> summaries_;
};

} // namespace ptxopt
