// Small edits that several passes make to a normalized function.

#pragma once

#include "ptxopt/Analysis/Values.h"
#include "ptxopt/IR/Builder.h"

namespace ptxopt {

/// Drops a guard that is known to hold, or the instruction if it is known not to.
void resolveGuard(Instruction &instruction, bool holds);

/// Whether it is a predicate or has 16 to 64 bits, so that plain moves and stores can save it.
bool isScalar(const Register &reg);

/// An integer or a new register that holds a constant: a number or an address.
Operand materialize(Builder &builder, const SymbolicValue &constant);

/// The low `fromWidth` bits of an untyped register, cut or extended to `toWidth`.
Register *resize(Builder &builder, Register &value, unsigned fromWidth, unsigned toWidth,
                 bool isSigned = false);

/// Appends copies of the statements of `from` to `to`, which gets the same edges.
void copyStatements(const BasicBlock &from, BasicBlock &to);

/// Gives the edges from `sources` their own copy of `blocks`, which is placed behind `after`.
/// Returns its last block.
BasicBlock &copyBlocksFor(ArrayRef<BasicBlock *> sources, ArrayRef<BasicBlock *> blocks,
                          BasicBlock &after);

/// What a folded call passes in a `.param` argument that has one piece.
Operand &pointerArgument(Instruction &call, unsigned index);

/// Takes `.uni` off the block's terminator.
void allowDivergence(BasicBlock &block);

/// Returns a new block at the end of the function, which runs ahead of `position` if `predicate`
/// holds.
BasicBlock &insertColdBlock(Instruction &position, Operand predicate);

} // namespace ptxopt
