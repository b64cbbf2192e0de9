// A stand-in for ld, which a compiler finds through `-B` or $COMPILER_PATH. It serves the links
// whose command ptxopt does not see.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// The folder that holds it under each linker's name.
std::string linkerStandInDirectory();

/// `name` is the one that the program was called by.
Error runLinkerWrapper(StringRef name, ArrayRef<std::string> arguments,
                       DiagnosticEngine &diagnostics);

} // namespace ptxopt
