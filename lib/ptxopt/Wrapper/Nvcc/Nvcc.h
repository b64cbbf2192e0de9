// ptxopt-nvcc: an nvcc that runs passes on the PTX of each unit.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// `name` is the one that the program was called by: nvcc calls it back by the names of its tools.
Error runNvccWrapper(StringRef name, ArrayRef<std::string> arguments,
                     DiagnosticEngine &diagnostics);

} // namespace ptxopt
