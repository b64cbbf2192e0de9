// ptxas's command line, taken apart.

#pragma once

#include "ptxopt/Driver/PassFlags.h"

namespace ptxopt {

/// Options files are expanded.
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

} // namespace ptxopt
