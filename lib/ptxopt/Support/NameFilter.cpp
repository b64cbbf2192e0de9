#include "ptxopt/Support/NameFilter.h"

#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Text.h"

#include "llvm/Demangle/Demangle.h"

#include <cstdlib>

namespace ptxopt {

static SmallVector<std::string, 5> spellingsOf(StringRef mangledName) {
  std::string name = withoutStaticPrefix(mangledName).str();
  SmallVector<std::string, 5> spellings = {demangle(name)};
  llvm::ItaniumPartialDemangler demangler;
  if (spellings[0] != name && !demangler.partialDemangle(name.c_str()) && demangler.isFunction()) {
    auto take = [](char *text) {
      std::string copy = text ? text : "";
      std::free(text);
      return copy;
    };
    std::string qualified = take(demangler.getFunctionName(nullptr, nullptr));
    std::string scope = take(demangler.getFunctionDeclContextName(nullptr, nullptr));
    spellings.append({qualified,
                      qualified + take(demangler.getFunctionParameters(nullptr, nullptr)),
                      (scope.empty() ? "" : scope + "::") +
                          take(demangler.getFunctionBaseName(nullptr, nullptr))});
  }
  for (std::string &spelling : spellings)
    spelling = withoutInternalScopes(replaceAll(spelling, "(anonymous namespace)::", ""));
  spellings.push_back(mangledName.str());
  return spellings;
}

Error NameFilter::add(StringRef pattern) {
  Expected<llvm::GlobPattern> glob = llvm::GlobPattern::create(texts_.emplace_back(pattern));
  if (!glob)
    return glob.takeError();
  patterns_.push_back(std::move(*glob));
  return Error::success();
}

bool NameFilter::accepts(StringRef mangledName) const {
  return empty() || llvm::any_of(spellingsOf(mangledName), [&](StringRef spelling) {
           return llvm::any_of(patterns_,
                               [&](const llvm::GlobPattern &glob) { return glob.match(spelling); });
         });
}

} // namespace ptxopt
