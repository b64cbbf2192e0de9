#include "ptxopt/Support/NameFilter.h"

#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/MangledName.h"
#include "ptxopt/Support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

static SmallVector<std::string, 5> spellingsOf(StringRef mangledName) {
  SmallVector<std::string, 5> spellings = {sourceName(mangledName)};
  MangledName name(mangledName);
  if (const NamePart *function = name.root(); function && function->kind == NamePart::Function) {
    const NamePart &qualified = *function->parts.front();
    SmallVector<std::string> parameters;
    for (const NamePart *parameter : llvm::drop_begin(function->parts))
      parameters.push_back(name.spell(*parameter));
    llvm::erase(parameters, "");
    spellings.append(
        {name.spell(qualified), name.spell(qualified) + "(" + llvm::join(parameters, ", ") + ")",
         name.spell(qualified.kind == NamePart::Instance ? *qualified.parts.front() : qualified)});
  }
  for (std::string &spelling : spellings)
    spelling = replaceAll(spelling, "(anonymous namespace)::", "");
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
