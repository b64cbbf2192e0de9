// Adds initialized variables to a module.

#pragma once

#include "ptxopt/IR/Builder.h"

#include "llvm/ADT/DenseMap.h"

namespace ptxopt {

class HostProgram;

/// A new array of pointer-sized words with these values.
Variable &addTable(Module &module, const Twine &name, StateSpace space, ArrayRef<Operand> values);

/// Gives an array these values, and as many elements.
void setElements(Module &module, Variable &array, ArrayRef<Operand> values);

/// Makes all that names one of the vtables name that offset in the pool, and removes them. `host`
/// learns of it, unless it is null.
void moveIntoPool(Module &module, const llvm::DenseMap<Symbol *, int32_t> &offsets, Variable &pool,
                  HostProgram *host);

/// A `.global` copy of `text`, with a NUL at its end.
Variable &addString(Module &module, const Twine &text);

/// A register that holds the generic address of a copy of `text`, for `%s`.
Register *emitString(Builder &builder, const Twine &text);

Register *emitGenericAddress(Builder &builder, Variable &variable);

} // namespace ptxopt
