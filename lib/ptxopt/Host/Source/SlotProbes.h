// Asks the host's compiler which slot a pointer to a virtual member holds, since the host may have
// no vtable to tell it. The class gets a variable with that pointer, which is then read from the
// object.

#pragma once

#include "ptxopt/Host/Source/SourceTokens.h"

#include <set>

namespace ptxopt {

/// The variable lies in a function of this name, followed by the member's.
inline constexpr llvm::StringLiteral slotProbePrefix = "__ptxopt_slot_";

struct SlotProbes {
  Insertions insertions;
  /// The members that have no address without a cast, or no name to give the function: those that
  /// are overloaded, and operators.
  std::vector<StringRef> unprobed;
};

/// For each member of `classes` to which the host's source makes a pointer.
SlotProbes probeSlots(const SourceTokens &host, const std::set<std::string> &classes);

} // namespace ptxopt
