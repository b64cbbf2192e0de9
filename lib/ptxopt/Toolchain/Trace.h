// Shows the user what a wrapper does behind a tool's back: for nvcc's `-v` and `--keep`.

#pragma once

#include "ptxopt/Toolchain/Process.h"

namespace ptxopt {

struct TraceOptions {
  /// Print each step, and each command that is run, to standard error.
  bool isVerbose = false;
  /// Where the intermediate files stay. An absolute path, or empty if they are removed.
  std::string keepDirectory = {};
};

/// Holds for the whole process, so call it before any thread is started.
Error startTracing(TraceOptions options);
const TraceOptions &tracing();

/// The start of each line that is printed. Build systems take nvcc's `#$` for a command to run.
inline constexpr llvm::StringLiteral tracePrefix = "#ptxopt";

void traceStep(const Twine &description);
void traceCommand(const Command &command);

/// Saves something that is otherwise only in memory, if files are kept.
Error keepFile(const Twine &name, function_ref<void(raw_ostream &)> write);

} // namespace ptxopt
