// The code that ends a kernel, as the last test of a dispatch does when it fails.

#pragma once

#include "ptxopt/IR/Function.h"

namespace ptxopt {

inline bool alwaysTraps(const Instruction &instruction) {
  return instruction.is(Opcode::Trap) && !instruction.guard();
}

inline bool endsInTrap(const BasicBlock &block) {
  return block.terminator() && alwaysTraps(*block.terminator());
}

inline bool onlyTraps(const BasicBlock &block) {
  return !block.empty() && alwaysTraps(*block.begin());
}

/// Whether the first terminator that the block falls through to is such a trap. It may be null.
bool leadsToTrap(const BasicBlock *block);

} // namespace ptxopt
