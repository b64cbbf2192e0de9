// Stops a kernel with a message. However many threads get there, one message is printed.

#pragma once

#include "ptxopt/IR/Builder.h"

namespace ptxopt {

/// Prints "ptxopt: ", the message and a newline, and traps. `format` is printf's, and each
/// argument is 64 bits wide, for `%llu`, `%#llx` or `%s`.
///
/// Adds a call and a `trap` at the builder's place, which must be the end of its block, in a
/// normalized function. The block loses its fallthrough.
void emitStop(Builder &builder, const Twine &format, ArrayRef<Operand> arguments = {});

/// A `.global` copy of `text`, with a NUL at its end.
Variable &addString(Module &module, const Twine &text);
/// A register that holds the generic address of a copy of `text`, for `%s`.
Register *emitString(Builder &builder, const Twine &text);

/// As in "the call at main.cu:12 in 'step(int)'". With no line information, only the function.
std::string describeCall(const Instruction &call);

/// A new, normalized function that takes and returns 64-bit registers, with an empty entry block.
struct Helper {
  Function &function;
  SmallVector<Register *, 4> parameters;
  /// Null if it returns nothing.
  Register *result;
};
Helper addHelper(Module &module, const Twine &name, unsigned parameterCount,
                 bool hasResult = false);

/// Without this, each caller would keep its values in saved registers for after the call.
void markNoReturn(Function &helper);

/// Calls such a function. Returns the register for its result, if it has one.
Register *callHelper(Builder &builder, Function &helper, ArrayRef<Operand> arguments);

/// A new array of `.u64` with these values.
Variable &addTable(Module &module, const Twine &name, StateSpace space, ArrayRef<Operand> values);

} // namespace ptxopt
