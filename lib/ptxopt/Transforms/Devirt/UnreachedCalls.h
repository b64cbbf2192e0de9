// Proves that calls are never made, where only those calls stand in the way of the proof.
//
// A call that is given an object may change its class. So the call that follows a failed test of
// that class keeps the test alive, in the next round of a loop or further down. In a copy of the
// function, each such call becomes a trap. The copy runs as the function does until it first gets
// to one of them, so if simplify removes all those traps, none of the calls is ever made.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// Replaces with traps those of the function's folded `calls` for which that proof succeeds.
/// Returns how many they are.
size_t removeUnreachedCalls(Function &function, ArrayRef<Instruction *> calls,
                            PassContext &context);

} // namespace ptxopt
