// The modules that the final link builds for portable-calls.

#pragma once

#include "ptxopt/Wrapper/PassFlags.h"
#include "ptxopt/Wrapper/ProgramFacts.h"
#include "ptxopt/Wrapper/Registration.h"

namespace ptxopt {

struct LinkedCode {
  std::vector<LinkedFatbin> modules;
  std::map<uint64_t, HostValue> placeholders;
  std::map<std::string, std::vector<HostSymbol>> locals;
};

/// `flags` count besides those of the units.
Expected<LinkedCode> buildLinkedCode(const LinkedProgram &program, const PassFlags &flags,
                                     DiagnosticEngine &diagnostics);

} // namespace ptxopt
