// A virtual function that is only ever reached through a vtable knows which classes `this` can
// have: those whose vtables hold the function.

#pragma once

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// Whether every virtual call goes through the slot of a vtable that its object points to.
bool knowsAllClasses(const World &world);

/// Like mayChangeClass, for an object that is older than the function's stack frame.
bool mayReplaceObject(const Instruction &instruction, const MemoryLocation &vtablePointer,
                      const Values &values);

/// If the set is that of such a function's call on `this`, drops the targets that only other
/// classes have. Returns whether there were any.
bool keepOwnClasses(CalleeSet &set, Function &caller, PassContext &context);

} // namespace ptxopt
