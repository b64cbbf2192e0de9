// Runs jobs side by side, with a result that does not depend on how many run at once.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

struct JobOptions {
  /// Zero means one for each processor.
  unsigned threads = 0;
  /// Called before the first job of a stage and after each, by one thread at a time.
  std::function<void(StringRef stage, size_t done, size_t total)> onProgress = {};
};

/// Runs `job` for each index below `count`, starting them in order. Their diagnostics reach
/// `diagnostics` at the end, in that order. The first failure ends the work.
Error runJobs(StringRef stage, size_t count,
              function_ref<Error(size_t index, DiagnosticEngine &)> job, const JobOptions &options,
              DiagnosticEngine &diagnostics);

} // namespace ptxopt
