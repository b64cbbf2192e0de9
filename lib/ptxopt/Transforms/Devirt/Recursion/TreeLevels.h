// Unrolls the first levels of a recursion that evaluates a tree, as nested loops.
//
//   level(node):  switch (class) { a leaf: return ...;  an inner node: up to its first call }
//                 for (;;) { level(child);  switch (link) { up to the next call, or return } }
//
// All of a level's calls share one copy of the next level, so the code grows with the depth alone.
// Each level keeps its frame in registers. And the threads of a warp meet again after each subtree,
// where in the loop of StackMachine.h one that skips a subtree runs out of step with the others.

#pragma once

#include "ptxopt/Pass/Pass.h"
#include "ptxopt/Transforms/Devirt/Recursion/StackMachine.h"

namespace ptxopt {

class CallInliner;

/// Unrolls as many as fit in the registers and in `room`, from which it takes their size. `call` is
/// in the form of Mailboxes. Returns the one call that is left, for whatever lies deeper. The
/// bodies stay as they are.
Instruction &unrollLevels(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                          uint64_t &room, CallInliner &inliner, PassContext &context);

} // namespace ptxopt
