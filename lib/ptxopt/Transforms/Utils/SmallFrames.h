// Edits for the recursive functions whose stack frames must not grow (see World::smallFrames).
//
// Once a function has a branch at which threads may part, ptxas puts a barrier around each of its
// calls, and each level of the recursion saves that on the stack. So these functions keep their
// indirect calls, choose with `selp`, and branch only to stop the kernel.

#pragma once

#include "ptxopt/IR/Builder.h"

namespace ptxopt {

/// Gives each way to a trap a block of its own, and marks the branch to it as uniform. In a run
/// that works, it is.
void markStopsUniform(Function &function);

/// Makes a folded indirect call go to `target`, which holds one of `functions`.
void retargetCall(Instruction &call, Register &target, ArrayRef<Function *> functions);

} // namespace ptxopt
