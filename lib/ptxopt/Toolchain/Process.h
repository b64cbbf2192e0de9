// Runs another program, with no shell in between. Safe to use from several threads.
//
// llvm::sys::ExecuteAndWait does not say which signal ended a child, nor stop it at an interrupt.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <string>
#include <utility>
#include <vector>

namespace ptxopt {

struct Command {
  /// A path. PATH is not searched.
  std::string program = {};
  std::vector<std::string> arguments = {};
  /// Variables to set, on top of this program's environment.
  std::vector<std::pair<std::string, std::string>> environment = {};
  /// Collect the output. Otherwise the child writes to this program's streams.
  bool capture = false;

  /// Sets a variable that lists directories, as PATH does, with one more at the front.
  void prependToPath(const char *variable, const Twine &directory);
};

struct ProcessResult {
  /// The exit status, or 128 + `signal` as in a shell.
  int status = 0;
  /// The signal that ended the process, or 0.
  int signal = 0;
  /// Standard output and standard error, if they were captured.
  std::string out = {};
  std::string err = {};
};

/// Waits for the command to end. Only a failure to start it is an error.
/// If this program is interrupted meanwhile, the child is stopped first.
Expected<ProcessResult> runProcess(const Command &command);

} // namespace ptxopt
