// Functions that pass all their arguments on, and values that move through memory whole.

#pragma once

#include "ptxopt/IR/Builder.h"

namespace ptxopt {

/// Whether it has a fixed list of small `.param` parameters, and at most one such result.
bool canForward(const Signature &signature);
/// Whether the call is folded, and passes each value in a `.param` variable of the declared size.
bool canForward(const CallSite &call);

/// New registers that together hold all of a parameter or result.
CallValue valueInRegisters(Function &function, Variable &declared);
void loadValue(Builder &builder, Variable &from, const CallValue &value);
void storeValue(Builder &builder, Variable &to, const CallValue &value);

/// A new, normalized function with the signature of `model`, which makes a call like it with its
/// own arguments and returns the result.
struct Forwarder {
  Function &function;
  Instruction &call;
  /// Pointers that are passed after the other arguments. The first is also the callee.
  SmallVector<Register *, 2> extras;
};
Forwarder addForwarder(const Twine &name, const CallSite &model, unsigned extraCount = 0);

} // namespace ptxopt
