// The host link of a program or shared library, where portable-calls sees all of it.
//
// Only the linker knows which members of which archives it takes. So the link is first done to a
// temporary file, which then holds the records of exactly the units that count. Those that use
// pointers are built anew, and the real link gets one more object, which registers them.

#pragma once

#include "ptxopt/Driver/PassFlags.h"
#include "ptxopt/Driver/Planner.h"
#include "ptxopt/Wrapper/Command/LinkCommand.h"

namespace ptxopt {

/// Does the job of the command. One that is no link, or has no such unit among its inputs, just
/// runs. `flags` count besides those of the units.
Error runHostLink(const BuildPlan &plan, const LinkCommand &link, const PassFlags &flags,
                  DiagnosticEngine &diagnostics);

} // namespace ptxopt
