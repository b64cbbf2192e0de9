#include "ptxopt/Toolchain/Folding.h"

#include "ptxopt/Toolchain/Words.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

bool compilesForGcc(const Command &frontEnd) {
  return !optionValue(frontEnd.arguments, "--gnu_version").empty() &&
         llvm::none_of(frontEnd.arguments, [](StringRef word) {
           return word.starts_with("--clang") || word.starts_with("--icc") ||
                  word.starts_with("--icx") || word.starts_with("--pgi");
         });
}

Command compilerWithoutFolding(Command compiler, const Command &frontEnd) {
  if (compilesForGcc(frontEnd))
    compiler.arguments.emplace_back("-fno-ipa-icf");
  // At the link an optimizer would fold anew, and rename what is local to the unit.
  if (llvm::any_of(compiler.arguments, [](StringRef word) { return word.starts_with("-flto"); }))
    compiler.arguments.emplace_back("-fno-lto");
  return compiler;
}

bool asksForFolding(ArrayRef<std::string> linkerOptions) {
  return llvm::any_of(linkerOptions, [](StringRef option) {
    return option.starts_with("-") && option.ltrim('-').split('=').first == "icf";
  });
}

} // namespace ptxopt
