// The device link of an -rdc program. It closes the world for optimize, and gives the units'
// address tables one index.

#pragma once

#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

/// Does the job of a command of nvlink.
Error runDeviceLink(const Session &session, const Command &nvlink, DiagnosticEngine &diagnostics);

/// Does the job of the command of fatbinary that follows, and has the host's addresses filled in.
Error packDeviceLink(const Session &session, const Command &fatbinary);

} // namespace ptxopt
