// Joins the functions of a cycle into one loop, with a stack of its own making.
//
//   link = done; state = root;
//   do {
//     switch (state) { the start of each function }
//     while (state is a place after a call) switch (state) { the rest of each function }
//   } while (state != done);
//
// A call saves what it needs, sets `link` and `state`, and a return sets `state` to `link`. The
// threads of a warp meet after each step, so that those at different depths run one function
// together. With direct jumps instead, ptxas often never brings them together again.

#pragma once

#include "ptxopt/IR/Function.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {

class AnalysisManager;
class Mailboxes;

/// The copy that Mailboxes made of each member.
using Bodies = llvm::MapVector<Function *, Function *>;

/// Replaces a call of a member, in the form of Mailboxes, with the loop. That uses up the bodies.
/// Returns the size of the largest frame.
uint64_t buildStackMachine(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                           AnalysisManager &analyses);

} // namespace ptxopt
