// A wrapper's own --help and --version.
//
// Build systems read these from the tool that a wrapper stands in for. So the wrapper answers only
// under its own name, and only if that is the whole command line.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

struct About {
  StringRef name;
  /// The tool that it stands in for, whose version is printed first. May be empty.
  StringRef realTool;
  /// In the layout of llvm::cl, which the man pages and the completion script read.
  StringRef help;

  bool isAskedBy(int argc, char **argv) const;
  Error answer(StringRef question, DiagnosticEngine &diagnostics) const;
};

} // namespace ptxopt
