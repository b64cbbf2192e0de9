// Where threads meet different classes, they run through all the cases of each copy that unrolling
// has made of a call. Past some 50 KB of those they mostly wait for instructions.

#pragma once

#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"
#include "ptxopt/Transforms/Utils/CaseSizes.h"

namespace ptxopt {

/// The indirect calls of a closed world that had better share one copy of their targets.
llvm::DenseSet<const CallSite *> findCrowdedCalls(ArrayRef<const CallSite *> calls,
                                                  CaseSizes &sizes, const Cycles &cycles,
                                                  PassContext &context);

} // namespace ptxopt
