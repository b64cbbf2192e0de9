// Proves that the fallbacks for wrong guesses never run, where only they stand in the way of the
// proof.
//
// A call that is given an object may change its class. So the call that follows a failed test of
// that class keeps the test alive, in the next round of a loop or further down. In a copy of the
// function, each fallback becomes a trap. The copy runs as the function does until it first gets
// to one of them, so if simplify removes all those traps, no fallback ever runs.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// Replaces with traps those of the function's `fallbacks` for which that proof succeeds. They have
/// no guard. Returns how many they are.
size_t removeDeadFallbacks(Function &function, ArrayRef<Instruction *> fallbacks,
                           PassContext &context);

/// Each object of a chain comes free only once the one before it has, which takes more rounds than
/// one run of simplify has.
void simplifyFully(Function &function, PassContext &context);

} // namespace ptxopt
