// The modules that the final link builds for portable-calls.

#pragma once

#include "ptxopt/Driver/PassFlags.h"
#include "ptxopt/Host/Emit/Registration.h"
#include "ptxopt/Program/Join/ProgramFacts.h"

namespace ptxopt {

struct LinkedCode {
  std::vector<LinkedFatbin> modules;
  std::map<uint64_t, HostValue> placeholders;
  std::map<std::string, std::vector<HostSymbol>> locals;
};

/// `flags` count besides those of the units. `log` gets what the passes and ptxas print.
Expected<LinkedCode> buildLinkedCode(const LinkedProgram &program, const PassFlags &flags,
                                     raw_ostream &log, DiagnosticEngine &diagnostics);

} // namespace ptxopt
