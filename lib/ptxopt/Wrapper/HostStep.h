// The host compiler's step for one unit, where the passes that need the host side run.
//
// nvcc compiles the host side last. So the steps before it are only recorded, and here both
// sides are compiled once more, to be read. Then come the passes, the recorded steps, and the real
// compile.

#pragma once

#include "ptxopt/Wrapper/Session.h"

namespace ptxopt {

/// Does the job of any command that nvcc gives to the host compiler.
Error runHostCompiler(const Session &session, const Command &compiler,
                      DiagnosticEngine &diagnostics);

} // namespace ptxopt
