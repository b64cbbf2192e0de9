// The part of lint that runs at the link, where all units are seen.

#pragma once

#include "ptxopt/Pass/Pipeline.h"

namespace ptxopt::lint {

/// Warns of virtual calls in `unit` that have an override in another unit of `program`.
/// `step` is the lint pass in the unit's pipeline, with its options.
Error checkOtherUnits(Module &unit, ArrayRef<Module *> program, const Pipeline::Step &step,
                      DiagnosticEngine &diagnostics, raw_ostream &output);

} // namespace ptxopt::lint
