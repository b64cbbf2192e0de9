// Compiles both sides of a unit once more: the host's to read what it names, and the device's so
// that it has all of that.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

struct UnitFiles {
  /// nvcc's command for the host side, which compiles `source`, which includes `stub`.
  const Command &compiler;
  StringRef source, stub;
  /// What cicc wrote for each virtual architecture.
  ArrayRef<std::string> ptx;
  StringRef id;
  bool isPortable;
};

struct UnitSides {
  HostProgram host;
  /// For each virtual architecture.
  std::vector<std::string> keptPtx;
};

Expected<UnitSides> compileBothSides(const Session &session, const UnitFiles &unit,
                                     DiagnosticEngine &diagnostics);

} // namespace ptxopt
