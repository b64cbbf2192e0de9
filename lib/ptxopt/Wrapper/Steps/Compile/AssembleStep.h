// The step in which nvcc calls ptxas.

#pragma once

#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

/// Runs a command of ptxas on PTX that has been through the passes. An address table in it gets
/// real addresses. See AssembleOptions for the last two.
Error assembleRewritten(const Command &ptxas, DiagnosticEngine &diagnostics,
                        bool isLinkedByPtxopt = false, StringRef cacheDirectory = {});

Error runAssembler(const Session &session, Command ptxas, DiagnosticEngine &diagnostics);

} // namespace ptxopt
