// Pieces of code that both kinds of guard are made of.

#pragma once

#include "ptxopt/IR/Builder.h"

namespace ptxopt {

/// Like emitStop, but the message first names the block and the thread.
void emitThreadStop(Builder &builder, const Twine &format, ArrayRef<Operand> arguments);

/// Returns a new block at the end of the function, which runs ahead of `position` if `predicate`
/// holds.
BasicBlock &insertColdBlock(Instruction &position, Operand predicate);

} // namespace ptxopt
