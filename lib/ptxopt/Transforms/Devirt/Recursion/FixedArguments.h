// Finds the arguments that every call of a cycle hands on as it got them, such as a ray's
// direction. Those need no room in a frame, and what is computed from them can leave the loop.

#pragma once

#include "ptxopt/Pass/Pass.h"
#include "ptxopt/Transforms/Devirt/Recursion/StackMachine.h"

namespace ptxopt {

/// Makes the bodies read such arguments from Mailboxes::fixed, which is filled ahead of `call`.
void separateFixedArguments(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                            PassContext &context);

} // namespace ptxopt
