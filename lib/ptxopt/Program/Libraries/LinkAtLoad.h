// Links a unit's kernels again, with the code of the other files that a process has loaded.

#pragma once

#include "ptxopt/Program/Libraries/LinkRequest.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// `log` gets what the passes and ptxas print.
Expected<LinkAnswer> linkAtLoad(const LinkRequest &request, raw_ostream &log,
                                DiagnosticEngine &diagnostics);

} // namespace ptxopt
