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

/// The value of `-maxrregcount`.
std::optional<unsigned> registerCeiling(ArrayRef<std::string> ptxasOptions);

/// The options for one run of ptxas on the code of several: those that all have, and line
/// information if any has it.
std::vector<std::string> commonOptions(ArrayRef<std::vector<std::string>> lists);
/// What code loses if it is assembled with `common`, other than what its PTX can say instead.
std::vector<std::string> optionsLostIn(ArrayRef<std::string> common, ArrayRef<std::string> own);

} // namespace ptxopt
