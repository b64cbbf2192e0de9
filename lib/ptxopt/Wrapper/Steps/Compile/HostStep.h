// The host compiler's step for one unit, where the passes that need the host side run.
//
// nvcc compiles the host side last. So the steps before it are only recorded, and here both
// sides are compiled once more, to be read. Then come the passes, the recorded steps, and the real
// compile.

#pragma once

#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

/// The host side of a unit, if that is what the command compiles. Otherwise it is empty.
StringRef hostSideIn(const Command &compiler);

Error runHostCompiler(const Session &session, const Command &compiler, StringRef source,
                      DiagnosticEngine &diagnostics);

} // namespace ptxopt
