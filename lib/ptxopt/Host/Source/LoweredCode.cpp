#include "ptxopt/Host/Source/LoweredCode.h"

namespace ptxopt {

/// The name of a function, a variable or an alias. Attributes are macros here, and start with `__`.
static StringRef definedName(const SourceTokens &tokens, size_t start, size_t body) {
  for (size_t index = start; index < body; ++index) {
    StringRef next = tokens.at(index + 1);
    if (!tokens.isWord(index))
      continue;
    if (tokens.at(index).starts_with("__") && next == "(")
      index = tokens.closing(index + 1);
    else if (next == "[" || next == "=" || next == ";" ||
             (next == "(" && tokens.at(index + 2) != "*"))
      return tokens.at(index);
  }
  return {};
}

static void addAlias(const SourceTokens &tokens, size_t start,
                     llvm::StringMap<StringRef> &aliases) {
  size_t end = tokens.statementEnd(start);
  for (size_t index = start + 1; index + 1 < end; ++index)
    if (tokens.at(index - 1) == "struct" || tokens.at(index - 1) == "union")
      aliases[definedName(tokens, index + 1, end + 1)] = tokens.at(index);
    else if (StringRef known = aliases.lookup(tokens.at(index)); !known.empty())
      aliases[definedName(tokens, index + 1, end + 1)] = known;
}

LoweredCode::LoweredCode(StringRef source) : tokens(source, SourceTokens::Toolkit::Read) {
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (tokens.isWord(index))
      declared.insert(tokens.at(index));
    if (tokens.at(index) == "typedef")
      addAlias(tokens, index, aliases);
    if (tokens.at(index) != "{")
      continue;
    size_t start = tokens.statementStart(index);
    if (tokens.isWord(index - 1)) {
      classes.insert({tokens.at(index - 1), {tokens.at(index - 1), start, index}});
    } else if (Definition each{definedName(tokens, start, index), start, index};
               !each.name.empty()) {
      definitions.insert({each.name, each});
      if (tokens.holdsWord(start, index, {"__global__"}))
        kernels.push_back(each);
    }
    index = tokens.closing(index);
  }
}

} // namespace ptxopt
