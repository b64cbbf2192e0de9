// Which memory a load or store touches, and what may change it.

#pragma once

#include "ptxopt/Analysis/Values.h"

namespace ptxopt {

struct MemoryLocation {
  /// Null if the address is not known.
  Symbol *base = nullptr;
  int64_t offset = 0;
  unsigned size = 0;
  /// StateSpace::Generic if it is not known.
  StateSpace space = StateSpace::Generic;

  /// Whether the two are surely the same bytes.
  bool isSameAs(const MemoryLocation &other) const;
  bool mayOverlap(const MemoryLocation &other) const;
};

/// Whether this is an `ld` or `st` that does nothing but move data: not volatile,
/// not ordered, and with no modifier whose meaning a pass would have to keep.
bool isPlainAccess(const Instruction &instruction);
/// These are for a plain access.
Operand &addressOf(const Instruction &access);
/// The registers that it loads or the values that it stores, in order of address.
MutableArrayRef<Operand> dataOf(const Instruction &access);
MemoryLocation locationOf(const Instruction &access, const Values &values);
/// Whether the access lies within the `.local` variable that is the base of its `address`, and is
/// for the state space that this address is in.
bool isWithinLocal(const Instruction &access, const SymbolicValue &address);

/// Whether a load from `location` may give another value after the instruction than before.
bool mayClobber(const Instruction &instruction, const MemoryLocation &location,
                const Values &values);
/// The same for a place that holds a vtable pointer, and will be read as one again. A program that
/// writes a literal or the result of arithmetic through some other pointer is taken to miss it.
bool mayChangeClass(const Instruction &instruction, const MemoryLocation &location,
                    const Values &values);
/// The same for a place in a `.local` variable that holds a pointer, and will be used as one. That
/// cannot be the result of floating-point arithmetic, nor an element of another variable.
bool mayChangeLink(const Instruction &instruction, const MemoryLocation &location,
                   const Values &values);
/// Like mayClobber, for all that lies between two instructions. True unless they are in one block.
bool mayClobberBetween(const Instruction &first, const Instruction &last,
                       const MemoryLocation &location, const Values &values);

} // namespace ptxopt
