// ptxopt-launch: runs a build system's command with the wrapper's help.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// The command names nvcc, Kokkos's nvcc_wrapper or a host compiler. Programs before that, such as
/// `ccache`, stay.
Error runLauncher(ArrayRef<std::string> command, DiagnosticEngine &diagnostics);

} // namespace ptxopt
