// A virtual function that is only ever reached through a vtable knows which classes `this` can
// have: those whose vtables hold the function.

#pragma once

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// If the set is that of such a function's call on `this`, drops the targets that only other
/// classes have. Returns whether there were any.
bool keepOwnClasses(CalleeSet &set, Function &caller, PassContext &context);

} // namespace ptxopt
