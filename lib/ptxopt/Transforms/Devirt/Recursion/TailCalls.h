// The calls of a cycle after which the caller has nothing left to do, and those that can become so.

#pragma once

#include "ptxopt/Pass/Pass.h"
#include "ptxopt/Transforms/Devirt/Recursion/StackMachine.h"

namespace ptxopt {

/// Whether the caller only puts back in the mailboxes what the call left there.
bool isTailCall(Instruction &call, const Mailboxes &mailboxes);

/// Where all results are 0 or 1, and a caller only works its own out from the callee's, it hands
/// that work to the callee instead, as a table of two bits:
///
///   return right->hit(ray) || onLeft;   =>   return right->hit(ray, onLeft ? {1, 1} : {0, 1});
///
/// Each function then looks its result up in the table that it was given. `call` enters the cycle.
void deferBooleanResults(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                         PassContext &context);

} // namespace ptxopt
