// Replaces a dispatch with one `brx.idx`, where the distances between its constants are known.

#pragma once

#include "ptxopt/Transforms/Utils/Dispatch.h"

namespace ptxopt {

bool hasJumpTables(const Module &module);

/// Ends `block` with a jump to the block whose index is in `key`. Many targets need jump tables.
void emitSwitch(BasicBlock &block, Register &key, ArrayRef<Operand> targets,
                const Instruction &origin);

/// How many of the first tests have such a constant, and nothing but copies and addresses between
/// them.
size_t countTabulableTests(const Dispatch &dispatch,
                           function_ref<bool(const SymbolicValue &)> isNumbered);

/// How many entries a table for these numbers has.
size_t jumpTableSize(ArrayRef<uint32_t> numbers);

/// All the tests must be tabulable. Each constant is its number, plus the generic address of `base`
/// if there is one. The blocks of all tests but the first become unreachable.
void lowerToJumpTable(const Dispatch &dispatch, const DefUse &defUse, Variable *base,
                      function_ref<uint32_t(const SymbolicValue &)> numberOf);

} // namespace ptxopt
