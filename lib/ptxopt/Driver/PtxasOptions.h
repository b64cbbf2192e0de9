// What the options of ptxas say about a module. Each is one word.

#pragma once

#include "ptxopt/ISA/Target.h"

#include "llvm/Support/Error.h"

#include <vector>

namespace ptxopt {

/// An option that takes no value.
struct PtxasFlag {
  StringRef shortName;
  StringRef longName;

  bool isIn(ArrayRef<std::string> options) const;
  void removeFrom(std::vector<std::string> &options) const;
};

inline constexpr PtxasFlag debugFlag{"-g", "--device-debug"};
inline constexpr PtxasFlag verboseFlag{"-v", "--verbose"};

/// A UsageError unless the user's `name` is like "sm_90".
Expected<Architecture> parseArchitecture(StringRef name);
/// A UsageError if the user's options for ptxas include one that ptxopt has to know itself.
Error checkPtxasOptions(ArrayRef<std::string> ptxasOptions);
/// Whether ptxas, given these options, writes a unit that needs a device link.
bool isRelocatable(ArrayRef<std::string> ptxasOptions);
/// Whether it writes a program that no other code will be linked with.
bool isWholeProgram(ArrayRef<std::string> ptxasOptions);

/// The options that decide the code, without those that say how it is linked or what is printed.
std::vector<std::string> codeOptions(ArrayRef<std::string> ptxasOptions);

} // namespace ptxopt
