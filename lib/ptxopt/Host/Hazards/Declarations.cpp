#include "ptxopt/Host/Hazards/Declarations.h"

#include "llvm/ADT/STLExtras.h"

namespace ptxopt {

/// The last word of the type that ends at `index`, if one may end there.
static std::optional<size_t> typeEndingAt(const SourceTokens &tokens, size_t index) {
  if (tokens.at(index) == ">" && tokens.at(index - 1) != "-") {
    int depth = 0;
    do
      depth += (tokens.at(index) == ">") - (tokens.at(index) == "<");
    while (!llvm::is_contained({"", ";", "{"}, tokens.at(--index)) && depth);
  }
  if (!tokens.isWord(index) ||
      llvm::is_contained({"return", "delete", "else", "new", "sizeof", "case", "throw", "do"},
                         tokens.at(index)))
    return std::nullopt;
  return index;
}

static bool isClassBody(const SourceTokens &tokens, size_t brace) {
  return tokens.at(brace) == "{" && tokens.at(brace - 1) != ")" &&
         tokens.holdsWord(tokens.statementStart(brace), brace, {"struct", "class", "union"});
}

/// The bracket that `index` lies in, if that is a parenthesis.
static std::optional<size_t> parenthesisAround(const SourceTokens &tokens, size_t index) {
  for (size_t each = index - 1; each < tokens.size() && each != tokens[index].brace;
       each = std::min<size_t>(each, tokens[each].partner) - 1) {
    if (tokens.at(each) == "(")
      return each;
    if (tokens.at(each) == ";")
      break;
  }
  return std::nullopt;
}

std::optional<Declaration> readDeclaration(const SourceTokens &tokens, size_t name) {
  Declaration found{tokens.statementStart(name), name, Declaration::Object, 0, false, false, {}};
  size_t before = name - 1;
  for (; llvm::is_contained({"*", "&", "const", "volatile", "__restrict__"}, tokens.at(before));
       --before)
    if (found.form == Declaration::Object && !tokens.isWord(before))
      found.form = tokens.at(before) == "*" ? Declaration::Pointer : Declaration::Reference;
  std::optional<size_t> type = typeEndingAt(tokens, before);
  StringRef next = tokens.at(name + 1);
  if (!type || !llvm::is_contained({";", "=", ",", "(", ")", "{", "[", ":"}, next))
    return std::nullopt;
  found.type = *type;
  found.isMember = isClassBody(tokens, tokens[name].brace);
  found.isParameter = parenthesisAround(tokens, name).has_value();
  if (next == "[")
    found.form = Declaration::Array;
  if (next == "(" && tokens.at(tokens.bodyFrom(name + 1)) == "{")
    found.form = Declaration::Function;
  if (next == "=")
    found.initializer = {name + 2, tokens.statementEnd(name)};
  return found;
}

std::optional<Declaration> findDeclaration(const SourceTokens &tokens, size_t use) {
  size_t scope = tokens[use].brace;
  // The head of an open scope may declare parameters. Other parentheses are closed for good.
  bool isInHead = false;
  for (size_t index = use - 1; index < tokens.size(); --index) {
    StringRef text = tokens.at(index);
    if (index == scope) {
      scope = tokens[index].brace;
      isInHead = true;
    } else if (text == "}" || (text == ")" && !isInHead)) {
      index = std::min<size_t>(index, tokens[index].partner);
      isInHead = false;
    } else if (text == ";") {
      isInHead &= parenthesisAround(tokens, index).has_value();
    } else if (text == tokens.at(use)) {
      // A later name of a declaration, as in `int a, b;`, has no type before it.
      std::optional<Declaration> found = readDeclaration(tokens, index);
      // As in `int *p = p;`.
      if (found && use < found->initializer.second && tokens[use].brace == tokens[index].brace)
        return std::nullopt;
      size_t before = index - 1 - (tokens.at(index - 1) == "*");
      if (found || (tokens.at(before) == "," && !parenthesisAround(tokens, index)))
        return found;
    }
  }
  return std::nullopt;
}

std::vector<TokenRange> splitList(const SourceTokens &tokens, size_t bracket) {
  std::vector<TokenRange> items;
  size_t start = bracket + 1, end = tokens.closing(bracket);
  for (size_t index = start; index <= end; index = tokens.closing(index) + 1)
    if (index == end || tokens.at(index) == ",")
      items.emplace_back(std::exchange(start, index + 1), index);
  return items;
}

TokenRange stripCasts(const SourceTokens &tokens, TokenRange expression) {
  auto [start, end] = expression;
  if (end < start + 3)
    return expression;
  bool endsInParentheses = tokens.at(end - 1) == ")";
  size_t last = tokens[end - 1].partner;
  if (endsInParentheses &&
      (last == start || (tokens.at(start).ends_with("_cast") && tokens.at(last - 1) == ">")))
    return stripCasts(tokens, {last + 1, end - 1});
  if (tokens.at(start) == "(" && tokens.at(tokens.closing(start) - 1) == "*")
    return stripCasts(tokens, {tokens.closing(start) + 1, end});
  return expression;
}

std::vector<TokenRange> findDataMembers(const SourceTokens &tokens, const ClassDefinition &owner) {
  std::vector<TokenRange> members;
  forEachMember(tokens, owner, [&](size_t start, size_t end) {
    while (llvm::is_contained({"public", "protected", "private"}, tokens.at(start)))
      start += 2;
    if (tokens.holdsWord(
            start, end,
            {"static", "using", "typedef", "friend", "static_assert", "template", "operator"}) ||
        (tokens.at(end) == "{" && tokens.holdsWord(start, end, {"struct", "class", "enum"})))
      return;
    size_t last = start;
    for (; last < end && tokens.at(last) != "="; last = tokens.closing(last) + 1)
      if (tokens.at(last) == "(" && tokens.at(last + 1) != "*" && tokens.at(last - 1) != ")" &&
          !llvm::is_contained({"__attribute__", "alignas", "decltype"}, tokens.at(last - 1)))
        return;
    // What follows a constructor's first brace is no declaration.
    if (last > start && tokens.isWord(start))
      members.emplace_back(start, last);
  });
  return members;
}

} // namespace ptxopt
