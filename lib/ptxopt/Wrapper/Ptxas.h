// ptxopt-ptxas: a ptxas that runs passes first.

#pragma once

#include "ptxopt/Driver/Assemble.h"
#include "ptxopt/Toolchain/Process.h"
#include "ptxopt/Wrapper/PassFlags.h"

namespace ptxopt {

/// ptxas's command line, taken apart. Options files are expanded.
struct PtxasCommand {
  PassFlags passFlags;
  std::vector<std::string> inputs;
  /// The values of `--input-as-string`.
  std::vector<std::string> texts;
  /// Empty if not given.
  std::string architecture, output;
  /// All the other words.
  std::vector<std::string> options;

  explicit PtxasCommand(ArrayRef<std::string> arguments);

private:
  void add(ArrayRef<std::string> arguments, unsigned depth);
};

/// Runs a command of ptxas on PTX that has been through the passes. An address table in it gets
/// real addresses. See AssembleOptions for `isLinkedByPtxopt`.
Error assembleRewritten(const Command &ptxas, DiagnosticEngine &diagnostics,
                        bool isLinkedByPtxopt = false);

Error runPtxasWrapper(ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics);

} // namespace ptxopt
