// Replaces one call with a copy of its callee. Which calls, is the pass's business.

#pragma once

#include "ptxopt/IR/CallSite.h"

#include "llvm/ADT/DenseMap.h"

namespace ptxopt {

/// Why no call of this normalized function can be inlined, or nothing.
std::optional<StringRef> whyNotInlinable(Function &callee);

/// Lays the variables of several inlined calls over one another, since those never run at once.
/// Each list is of one call. Returns whether any two share.
bool shareStackSpace(Function &caller, ArrayRef<SmallVector<Variable *>> ofCalls);

/// Holds what inlined calls in one module share.
class CallInliner {
public:
  explicit CallInliner(Module &module) : module_(module) {}

  /// The call is folded and has no guard, and both functions are normalized.
  ///
  /// Each parameter and result becomes a `.local` variable, which is right even if
  /// its address is taken. promote-slots then turns it into registers. Returns the
  /// caller's new `.local` variables.
  SmallVector<Variable *> inlineCall(Instruction &call, Function &callee);

private:
  class Copier;

  /// A label in `.debug_str` for the function's name.
  Symbol &debugName(Function &function);

  Module &module_;
  llvm::DenseMap<Function *, Symbol *> debugNames_;
};

} // namespace ptxopt
