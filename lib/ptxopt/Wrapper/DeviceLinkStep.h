// The device link of an -rdc program.

#pragma once

#include "ptxopt/Wrapper/Session.h"

namespace ptxopt {

/// Does the job of a command of nvlink.
Error runDeviceLink(const Session &session, const Command &nvlink, DiagnosticEngine &diagnostics);

} // namespace ptxopt
