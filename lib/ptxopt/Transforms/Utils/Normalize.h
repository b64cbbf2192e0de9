#pragma once

#include "ptxopt/IR/Function.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

/// Puts a function in the form that passes edit. Call it before adding, moving or
/// removing anything in a body. A function that no pass touches is left as it was
/// written, and so assembles to the same code.
///
/// - There is one scope. Its names are unique, and hide no module-level symbol.
/// - The only markers are pragmas. Line information stays on the instructions.
/// - Calls are folded (see CallSite) and have no guard, unless their `.param`
///   variables are used in some unusual way.
/// - A `brx` holds its own list of labels.
/// - No edge leads to the entry block, and no block runs off the function's end.
///
/// Returns whether there was anything to do.
bool normalize(Function &function);
/// The same, for a pass that goes on to use analyses.
Changed normalize(Function &function, AnalysisManager &analyses);

} // namespace ptxopt
