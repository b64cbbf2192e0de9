#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace ptxopt {

/// Fills in a tool's llvm::cl options. `--help` shows only those of `categories`,
/// and it and `--version` end the process. A wrong command line is a UsageError.
Error parseOptions(int argc, char **argv, StringRef overview,
                   ArrayRef<const llvm::cl::OptionCategory *> categories);

} // namespace ptxopt
