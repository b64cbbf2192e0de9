// Which state space each generic pointer is known to point into.

#pragma once

#include "ptxopt/Analysis/DefUse.h"

namespace ptxopt {

/// A pointer's space is known if it comes from `cvta`, or from a kernel's parameter,
/// which can only point to global memory. It survives copies, selects and the
/// addition of an index. An index is computed from 32-bit numbers, so it cannot be
/// the distance to an object in another space.
class AddressSpaces {
public:
  AddressSpaces(Function &function, AnalysisManager &analyses);

  /// StateSpace::Generic if it is not known.
  StateSpace of(const Register &reg) const;
  /// The space that an operand in brackets reaches as a generic address.
  StateSpace ofAddress(const Operand &address) const;

private:
  /// From the most hopeful to the least.
  struct Fact {
    enum Kind : uint8_t { Unset, Index, Pointer, Unknown } kind = Unset;
    StateSpace space = StateSpace::Generic;

    bool operator==(const Fact &) const = default;
  };

  static Fact meet(Fact a, Fact b);
  static Fact add(Fact a, Fact b);
  Fact factOf(const Operand &operand) const;
  Fact transfer(const Instruction &instruction) const;

  const Function &function_;
  std::vector<Fact> facts_;
};

} // namespace ptxopt
