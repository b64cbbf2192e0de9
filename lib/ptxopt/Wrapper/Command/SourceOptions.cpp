#include "ptxopt/Wrapper/Command/SourceOptions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

namespace {

struct Names {
  llvm::StringLiteral shortName, longName;
};

} // namespace

static constexpr Names withValues[] = {
    {"-I", "--include-path"},
    {"-isystem", "--system-include"},
    {"-D", "--define-macro"},
    {"-U", "--undefine-macro"},
    {"-include", "--pre-include"},
    {"-std", "--std"},
    {"-O", "--optimize"},
    {"-default-stream", "--default-stream"},
    {"-ftz", "--ftz"},
    {"-fmad", "--fmad"},
    {"-prec-div", "--prec-div"},
    {"-prec-sqrt", "--prec-sqrt"},
};
static constexpr Names flags[] = {
    {"-G", "--device-debug"},
    {"-lineinfo", "--generate-line-info"},
    {"-use_fast_math", "--use_fast_math"},
    {"-extended-lambda", "--extended-lambda"},
    {"-expt-extended-lambda", "--expt-extended-lambda"},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr"},
};

std::vector<std::string> sourceOptionsOf(const NvccCommand &command) {
  std::vector<std::string> words;
  for (const Names &option : withValues)
    for (const std::string &value : command.values(option.shortName, option.longName))
      if (!value.empty())
        words.push_back((option.longName + "=" + value).str());
  for (const Names &flag : flags)
    if (command.has(flag.shortName, flag.longName))
      words.emplace_back(flag.longName);
  return words;
}

bool isPlainWord(StringRef word) {
  return llvm::all_of(word,
                      [](char c) { return llvm::isAlnum(c) || StringRef("_-+=./:@").contains(c); });
}

bool isSourceOption(StringRef word) {
  return isPlainWord(word) &&
         llvm::any_of(llvm::concat<const Names>(withValues, flags), [&](const Names &option) {
           return word.split('=').first == option.longName;
         });
}

} // namespace ptxopt
