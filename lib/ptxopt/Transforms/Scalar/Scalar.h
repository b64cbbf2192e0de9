// The transforms that clean up one function. Each is a FunctionTransform and a pass of its own.

#pragma once

#include "ptxopt/Transforms/Utils/FunctionPass.h"

namespace ptxopt {

Changed splitFrames(Function &function, PassContext &context);
Changed simplifyCfg(Function &function, PassContext &context);
Changed splitRegisters(Function &function, PassContext &context);
Changed propagate(Function &function, PassContext &context);
Changed propagateCases(Function &function, PassContext &context);
Changed removeDeadCode(Function &function, PassContext &context);
Changed promoteSlots(Function &function, PassContext &context);
Changed reuseValues(Function &function, PassContext &context);
Changed threadBranches(Function &function, PassContext &context);

/// Repeats all of the above while they find something to do.
Changed simplify(Function &function, PassContext &context);

Changed foldBooleans(Function &function, PassContext &context);
Changed inferAddressSpaces(Function &function, PassContext &context);

} // namespace ptxopt
