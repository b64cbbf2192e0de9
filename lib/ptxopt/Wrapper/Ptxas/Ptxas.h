// ptxopt-ptxas: a ptxas that runs passes first.

#pragma once

#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Toolchain/Process.h"

namespace ptxopt {

Error runPtxasWrapper(ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics);

} // namespace ptxopt
