#include "ptxopt/Host/Hazards/LoweredCode.h"

namespace ptxopt {

/// The name of a function or a variable. Attributes are macros here, and start with `__`.
static StringRef definedName(const SourceTokens &tokens, size_t start, size_t body) {
  for (size_t index = start; index < body; ++index) {
    StringRef next = tokens.at(index + 1);
    if (!tokens.isWord(index))
      continue;
    if (tokens.at(index).starts_with("__") && next == "(")
      index = tokens.closing(index + 1);
    else if (next == "[" || next == "=" || (next == "(" && tokens.at(index + 2) != "*"))
      return tokens.at(index);
  }
  return {};
}

LoweredCode::LoweredCode(StringRef source) : tokens(source, SourceTokens::Toolkit::Read) {
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (tokens.isWord(index))
      declared.insert(tokens.at(index));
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
