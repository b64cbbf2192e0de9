// Runs a pipeline on a module.

#pragma once

#include "ptxopt/Pass/Pipeline.h"

namespace ptxopt {

struct PassManagerOptions {
  World world;
  /// Verify the module after each pass that changes it.
  bool verifyEach = false;
  /// Write the time that each pass took to `log`.
  bool timePasses = false;
  /// Write the module to `log` after each of these passes. "all" stands for every pass.
  std::vector<std::string> printAfter;
  /// Report the remarks of these passes, and of the passes that they run. Also takes "all".
  std::vector<std::string> remarks;
  /// Allow only this many of the changes that passes ask about, or all if it is negative, and list
  /// each in `log`.
  std::optional<int> bisectLimit;
  /// May be empty.
  Measurer measurer;
  /// Where passes print their reports. Null discards them.
  raw_ostream *output = nullptr;
  /// Null discards it.
  raw_ostream *log = nullptr;
};

/// Returns whether any pass changed the module. Fails if a pass fails or reports an error.
Expected<bool> runPipeline(const Pipeline &pipeline, Module &module,
                           const PassManagerOptions &options, DiagnosticEngine &diagnostics);

} // namespace ptxopt
