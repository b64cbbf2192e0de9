// ptxopt-ptxas: a ptxas that runs passes first.

#pragma once

#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Toolchain/Process.h"

namespace ptxopt {

/// Runs a command of ptxas on PTX that has been through the passes. An address table in it gets
/// real addresses. See AssembleOptions for the last two.
Error assembleRewritten(const Command &ptxas, DiagnosticEngine &diagnostics,
                        bool isLinkedByPtxopt = false, StringRef cacheDirectory = {});

Error runPtxasWrapper(ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics);

} // namespace ptxopt
