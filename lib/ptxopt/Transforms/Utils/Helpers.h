// The device functions that passes add to a module, or call in the driver.

#pragma once

#include "ptxopt/IR/Builder.h"

namespace ptxopt {

/// A new, normalized function that takes 64-bit registers, with an empty entry block.
struct Helper {
  Function &function;
  SmallVector<Register *, 4> parameters;
};
Helper addHelper(Module &module, const Twine &name, unsigned parameterCount);

/// The same for one that takes and returns what `signature` says, and ignores it.
Function &addHelperLike(Module &module, const Twine &name, const Signature &signature);

/// Without this, each caller would keep its values in saved registers for after the call.
void markNoReturn(Function &helper);

void callHelper(Builder &builder, Function &helper, ArrayRef<Operand> arguments);

Function &declareVprintf(Module &module);

} // namespace ptxopt
