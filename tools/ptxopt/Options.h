// ptxopt's command line.

#pragma once

#include "ptxopt/Driver/Binary/RewriteBinary.h"

namespace ptxopt::tool {

enum class Emit { Ptx, Cubin, Fatbin };

struct Options {
  std::vector<std::string> inputs;
  std::string output;
  bool hasOutputOption = false;
  const PassRegistry *registry = nullptr;
  bool listPasses = false;
  bool dumpTree = false;
  RewriteOptions rewrite;
  /// Nothing for the same kind as the input.
  std::optional<Emit> emit;
  std::vector<Architecture> architectures;
  std::vector<std::string> ptxasOptions;
  Toolkit toolkit;
  JobOptions jobs;
  /// For binary input.
  std::vector<std::string> functions;
  std::optional<StalePolicy> stale;
};

/// Exits after `--help` or `--version`. Any fault is a UsageError.
Expected<Options> parseCommandLine(int argc, char **argv);

} // namespace ptxopt::tool
