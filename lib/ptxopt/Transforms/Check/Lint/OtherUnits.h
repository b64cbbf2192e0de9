// The part of lint that runs at the link, where all units are seen.

#pragma once

#include "ptxopt/Transforms/Check/Lint/Findings.h"

namespace ptxopt::lint {

/// Finds the virtual calls in `unit` that have an override in another unit of `program`.
void checkOtherUnits(Module &unit, ArrayRef<Module *> program, Findings &findings);

} // namespace ptxopt::lint
