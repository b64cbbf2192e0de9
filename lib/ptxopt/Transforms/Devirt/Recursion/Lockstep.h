// Whether the threads of a warp should wait for one another after each call of a flattened
// recursion, as they do after a real one.
//
// Threads that walk one tree, and skip different parts of it, would otherwise be at different nodes
// from then on, and each round would run the code of all classes. Where the tree alone decides the
// calls, they stay in step by themselves, and the waiting would only cost time.

#pragma once

#include "ptxopt/IR/Function.h"

namespace ptxopt {

class AnalysisManager;
class CallPaths;

/// The members are normalized.
bool needsLockstep(ArrayRef<Function *> members, const CallPaths &paths, AnalysisManager &analyses);

} // namespace ptxopt
