// ptxopt's command line.

#pragma once

#include "ptxopt/Driver/Rewrite.h"

namespace ptxopt::tool {

struct Options {
  std::vector<std::string> inputs;
  std::string output;
  bool listPasses = false;
  RewriteOptions rewrite;
};

/// Exits after `--help` or `--version`. Any fault is a UsageError.
Expected<Options> parseCommandLine(int argc, char **argv);

} // namespace ptxopt::tool
