// ptxopt-launch: runs a build system's command with the wrapper's help.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// The command names nvcc or a host linker. Words before nvcc, such as `ccache`, stay.
Error runLauncher(ArrayRef<std::string> command, DiagnosticEngine &diagnostics);

} // namespace ptxopt
