#include "ptxopt/Driver/Assemble/PtxasOptions.h"

#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"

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

static constexpr PtxasFlag lineInfoFlag{"-lineinfo", "--generate-line-info"};

using Option = ArrayRef<std::string>;

/// Each with its value.
static std::vector<Option> splitOptions(ArrayRef<std::string> words) {
  std::vector<Option> options;
  while (!words.empty()) {
    auto values =
        words.drop_front().take_until([](StringRef word) { return word.starts_with("-"); });
    options.push_back(words.take_front(1 + values.size()));
    words = words.drop_front(options.back().size());
  }
  return options;
}

static StringRef nameOf(Option option) {
  return StringRef(option.front()).ltrim('-').split('=').first;
}

std::optional<unsigned> registerCeiling(ArrayRef<std::string> ptxasOptions) {
  std::optional<unsigned> ceiling;
  for (Option option : splitOptions(ptxasOptions)) {
    StringRef value = option.size() > 1 ? option[1] : StringRef(option[0]).split('=').second;
    if (unsigned count = 0; nameOf(option) == "maxrregcount" && llvm::to_integer(value, count))
      ceiling = count;
  }
  return ceiling;
}

std::vector<std::string> commonOptions(ArrayRef<std::vector<std::string>> lists) {
  std::vector<std::string> common;
  for (Option option : splitOptions(lists.front()))
    if (llvm::all_of(lists,
                     [&](Option list) { return llvm::is_contained(splitOptions(list), option); }))
      llvm::append_range(common, option);
  if (!lineInfoFlag.isIn(common) && !debugFlag.isIn(common) &&
      llvm::any_of(lists, [](Option list) { return lineInfoFlag.isIn(list); }))
    common.push_back(lineInfoFlag.longName.str());
  return common;
}

std::vector<std::string> optionsLostIn(ArrayRef<std::string> common, ArrayRef<std::string> own) {
  std::vector<std::string> lost;
  for (Option option : splitOptions(own))
    if (!llvm::is_contained(splitOptions(common), option) &&
        !llvm::is_contained({"maxrregcount", "fmad"}, nameOf(option)))
      llvm::append_range(lost, option);
  return lost;
}

} // namespace ptxopt
