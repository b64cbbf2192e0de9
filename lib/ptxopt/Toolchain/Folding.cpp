#include "ptxopt/Toolchain/Folding.h"

#include "ptxopt/Toolchain/Words.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

Command compilerWithoutFolding(Command compiler, const Command &frontEnd) {
  bool isGcc = !optionValue(frontEnd.arguments, "--gnu_version").empty() &&
               llvm::none_of(frontEnd.arguments, [](StringRef word) {
                 return word.starts_with("--clang") || word.starts_with("--icc") ||
                        word.starts_with("--icx") || word.starts_with("--pgi");
               });
  if (isGcc)
    compiler.arguments.emplace_back("-fno-ipa-icf");
  // At the link an optimizer would fold anew, and rename what is local to the unit.
  if (llvm::any_of(compiler.arguments, [](StringRef word) { return word.starts_with("-flto"); }))
    compiler.arguments.emplace_back("-fno-lto");
  return compiler;
}

void preventFolding(ArrayRef<std::string> given, std::vector<std::string> &arguments) {
  auto folds = [](StringRef option) {
    return option.starts_with("-") && option.ltrim('-').split('=').first == "icf";
  };
  // A linker that cannot fold does not know the option either.
  if (llvm::any_of(given,
                   [&](StringRef word) { return llvm::any_of(llvm::split(word, ','), folds); }))
    arguments.emplace_back("-Wl,--icf=none");
}

} // namespace ptxopt
