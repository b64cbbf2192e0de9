// The one module into which portable-calls joins the units that exchange pointers.

#pragma once

#include "ptxopt/Wrapper/ProgramFacts.h"
#include "ptxopt/Wrapper/Registration.h"

namespace ptxopt {

struct JointModule {
  /// The units whose kernels and variables it holds. If there are none, there is no module.
  std::vector<JointUnit> units;
  JointCode code;
  std::map<uint64_t, HostValue> placeholders;
  std::map<std::string, std::vector<HostSymbol>> locals;
};

/// `flags` count besides those of the units.
Expected<JointModule> buildJointModule(const LinkedProgram &program, const PassFlags &flags,
                                       DiagnosticEngine &diagnostics);

} // namespace ptxopt
