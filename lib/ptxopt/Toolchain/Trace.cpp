#include "ptxopt/Toolchain/Trace.h"

#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Support/OutputFile.h"
#include "ptxopt/Toolchain/Words.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <mutex>

namespace ptxopt {

static TraceOptions &current() {
  static TraceOptions options;
  return options;
}

Error startTracing(TraceOptions options) {
  if (!options.keepDirectory.empty())
    if (std::error_code failure = llvm::sys::fs::create_directory(options.keepDirectory))
      return makeError("cannot create '" + options.keepDirectory + "': " + failure.message());
  current() = std::move(options);
  return Error::success();
}

const TraceOptions &tracing() { return current(); }

static void printLine(const Twine &line) {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  llvm::errs() << (tracePrefix + line + "\n").str();
}

void traceStep(const Twine &description) {
  if (current().isVerbose)
    printLine(": " + description);
}

void traceCommand(const Command &command) {
  if (!current().isVerbose)
    return;
  std::string line = "$ " + shellQuoted(command.program);
  for (const std::string &argument : command.arguments)
    line += " " + shellQuoted(argument);
  printLine(line);
}

Error keepFile(const Twine &name, function_ref<void(raw_ostream &)> write) {
  if (current().keepDirectory.empty())
    return Error::success();
  return writeFile((current().keepDirectory + "/" + name).str(), write);
}

} // namespace ptxopt
