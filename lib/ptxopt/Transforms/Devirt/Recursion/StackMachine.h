// Joins the functions of a cycle into one loop, with a stack of its own making.
//
//   link = end; state = root;
//   do {
//     switch (state) { the start of each function }
//     while (the last step has returned, and link != end)
//       switch (link) { the rest of each function };
//     if (the last step has returned)
//       state = end;
//   } while (state != end);
//
// A call saves what it needs, and sets `link` and `state`. The threads of a warp meet after each
// round, so that those at different depths run one function together. If each call jumped straight
// to its callee instead, ptxas would often never bring them together again.
//
// In lockstep a round is instead:
//
//     if (state != waiting) switch (state) { the start of each function }
//     if (state == waiting, as after any return, and no thread is deeper)
//       switch (link) { the rest of each function }

#pragma once

#include "ptxopt/IR/Function.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {

class AnalysisManager;
class Mailboxes;

/// The copy that Mailboxes made of each member.
using Bodies = llvm::MapVector<Function *, Function *>;

/// False if the bodies have no stack objects, and call one another only in tail position.
bool needsFrames(const Bodies &bodies, const Mailboxes &mailboxes);

struct LoopOptions {
  /// If the call lies in a body of another cycle, that one's Mailboxes::stackTop.
  Variable *outerTop = nullptr;
  /// Whether a thread that has returned waits until no other is deeper. See Lockstep.h.
  bool isInLockstep = false;
};

/// Replaces a call of a member, in the form of Mailboxes, with the loop. That uses up the bodies.
/// Returns the size of the largest frame.
uint64_t buildStackMachine(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                           LoopOptions options, AnalysisManager &analyses);

} // namespace ptxopt
