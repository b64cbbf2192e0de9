// What other passes need to know of guard-calls.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// Whether `optimize` does the work of guard-calls. Pointers must be guarded before it removes the
/// indirect calls, and the stack after it has settled the frames.
bool optimizeAddsGuards(const PassContext &context);
/// All of that work.
Expected<Changed> guardCalls(Module &module, PassContext &context);

} // namespace ptxopt
