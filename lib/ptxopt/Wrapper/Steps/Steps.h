// Hands a call from nvcc to the code for its phase of the plan.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// `tool` is the name by which nvcc called this program.
Error runStep(StringRef tool, ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics);

} // namespace ptxopt
