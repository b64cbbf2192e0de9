#include "ptxopt/Host/Match/LambdaHolders.h"

#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

static bool isLambda(StringRef type) {
  MangledName name(type);
  return name.root() && name.root()->baseName().kind == NamePart::Closure;
}

bool padsLambdas(const LoweredCode &code) {
  return llvm::any_of(code.classes, [&](const auto &entry) {
    size_t last = code.tokens.closing(entry.second.body) - 4;
    return code.tokens.isSpelt(last, {"void", "*"}) &&
           code.tokens.at(last + 2).starts_with("__T") && isLambda(entry.first);
  });
}

bool mayUseLambdaHolder(const LoweredCode &code, StringRef function) {
  if (!code.definitions.contains(function))
    return true;
  const SourceTokens &tokens = code.tokens;
  llvm::SetVector<StringRef> named;
  named.insert(function);
  for (size_t done = 0; done < named.size(); ++done) {
    bool isClass = code.classes.contains(named[done]);
    Definition each = (isClass ? code.classes : code.definitions).lookup(named[done]);
    for (size_t index = isClass ? each.body : each.start; index < tokens.closing(each.body);
         ++index) {
      StringRef word = tokens.at(index);
      if (code.aliases.contains(word))
        word = code.aliases.lookup(word);
      if (isClass && code.classes.contains(word) && tokens.at(index + 1) != "*" && isLambda(word))
        return true;
      if (code.classes.contains(word) || code.definitions.contains(word))
        named.insert(word);
    }
  }
  return false;
}

} // namespace ptxopt
