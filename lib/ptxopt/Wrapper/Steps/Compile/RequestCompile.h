// Compiles a unit's host side with those of its requests that the program can bear.

#pragma once

#include "ptxopt/Host/Source/HostRequests.h"
#include "ptxopt/Toolchain/Process.h"

namespace ptxopt {

struct HostSourceFile {
  /// Where the compiler reads it, and what it holds without the requests.
  StringRef path, text;
};

/// Drops the requests that do not compile, or that would run code at start-up. Returns what the
/// compiler printed, or nothing if no request is left and so nothing was compiled.
Expected<std::optional<std::string>> compileWithRequests(Command compiler, HostSourceFile source,
                                                         HostRequests &requests,
                                                         StringRef scratchObject);

} // namespace ptxopt
