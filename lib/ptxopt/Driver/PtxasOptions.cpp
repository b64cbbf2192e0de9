#include "ptxopt/Driver/PtxasOptions.h"

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

static constexpr PtxasFlag relocatableFlag{"-c", "--compile-only"};
static constexpr PtxasFlag extensibleFlag{"-ewp", "--extensible-whole-program"};
static constexpr PtxasFlag patchFlag{"-astoolspatch", "--compile-as-tools-patch"};

bool PtxasFlag::isIn(ArrayRef<std::string> options) const {
  return llvm::is_contained(options, shortName) || llvm::is_contained(options, longName);
}

void PtxasFlag::removeFrom(std::vector<std::string> &options) const {
  llvm::erase_if(options, [&](const std::string &word) { return isIn(word); });
}

Expected<Architecture> parseArchitecture(StringRef name) {
  if (std::optional<Architecture> architecture = Architecture::parse(name))
    return *architecture;
  return makeUsageError("'" + name + "' is not an architecture such as sm_90");
}

Error checkPtxasOptions(ArrayRef<std::string> ptxasOptions) {
  for (StringRef word : ptxasOptions)
    if (StringRef name = word.split('=').first;
        llvm::is_contained({"-arch", "--gpu-name", "-o", "--output-file", "-pass"}, name))
      return makeUsageError("give '" + name + "' to ptxopt itself, and not in -Xptxas");
  return Error::success();
}

bool isRelocatable(ArrayRef<std::string> ptxasOptions) {
  return relocatableFlag.isIn(ptxasOptions);
}

bool isWholeProgram(ArrayRef<std::string> ptxasOptions) {
  return !isRelocatable(ptxasOptions) && !extensibleFlag.isIn(ptxasOptions) &&
         !patchFlag.isIn(ptxasOptions);
}

std::vector<std::string> codeOptions(ArrayRef<std::string> ptxasOptions) {
  std::vector<std::string> options = ptxasOptions;
  relocatableFlag.removeFrom(options);
  verboseFlag.removeFrom(options);
  return options;
}

} // namespace ptxopt
