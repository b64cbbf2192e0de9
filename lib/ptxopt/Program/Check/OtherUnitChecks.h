#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// Calls Pass::checkProgram for each unit of a link that was compiled with a pass that asks for it.
Error checkAgainstOtherUnits(ArrayRef<UnitRecord> units, DiagnosticEngine &diagnostics);

} // namespace ptxopt
