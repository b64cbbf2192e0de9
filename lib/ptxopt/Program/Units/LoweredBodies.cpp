#include "ptxopt/Program/Units/LoweredBodies.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; }

size_t closing(Tokens tokens) {
  int depth = 0;
  for (auto [index, token] : llvm::enumerate(tokens)) {
    depth += (token == "(" || token == "{") - (token == ")" || token == "}");
    if (depth <= 0)
      return index;
  }
  return tokens.size() - 1;
}

/// The words of a declaration that may be the name which it declares.
static SmallVector<StringRef, 2> possibleNames(Tokens head, bool isFunction) {
  auto at = [&](size_t index) { return index < head.size() ? head[index] : ""; };
  SmallVector<StringRef, 2> names;
  for (auto [index, word] : llvm::enumerate(head)) {
    StringRef next = at(index + 1), after = at(index + 2);
    if (isWordCharacter(word.front()) &&
        (isFunction
             ? next == "(" && after != "*"
             : next.empty() || next == "[" || (next == ")" && (after == "(" || after == "["))))
      names.push_back(word);
  }
  return names;
}

LoweredBodies::LoweredBodies(Tokens tokens) {
  while (true) {
    Tokens head = tokens.take_until(
        [](StringRef token) { return token == ";" || token == "{" || token == "="; });
    tokens = tokens.drop_front(head.size());
    if (tokens.empty())
      return;
    Tokens body = tokens[0] == "=" ? tokens.take_until([](StringRef token) { return token == ";"; })
                                   : tokens.take_front(closing(tokens) + 1);
    tokens = tokens.drop_front(body.size());

    if (llvm::is_contained(head, "__shared__") && !llvm::is_contained(head, "extern"))
      for (StringRef name : possibleNames(head, /*isFunction=*/false))
        sharedUsers_.try_emplace(name);
    if (body[0] == ";")
      continue;
    for (StringRef name : possibleNames(head, /*isFunction=*/body[0] == "{"))
      bodies_[name].push_back(body);
    // C declares a variable ahead of its users.
    llvm::SmallDenseSet<StringRef> counted;
    for (StringRef word : body)
      if (auto shared = sharedUsers_.find(word);
          shared != sharedUsers_.end() && counted.insert(word).second)
        ++shared->second;
  }
}

std::optional<llvm::SetVector<StringRef>> LoweredBodies::namedFrom(StringRef function) const {
  llvm::SetVector<StringRef> names;
  names.insert(function);
  for (size_t next = 0; next < names.size(); ++next)
    for (Tokens body : of(names[next]))
      for (StringRef word : body) {
        // What only the function itself names, only it and its callees can store to.
        if (sharedUsers_.lookup(word) > (next == 0 ? 1U : 0U))
          return std::nullopt;
        if (has(word))
          names.insert(word);
      }
  return names;
}

} // namespace ptxopt
