#pragma once

#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Wrapper/UnitRecord.h"

namespace ptxopt {

/// Runs the check of lint that needs all units of a link, for those that were compiled with lint.
Error lintUnits(ArrayRef<UnitRecord> units, DiagnosticEngine &diagnostics);

} // namespace ptxopt
