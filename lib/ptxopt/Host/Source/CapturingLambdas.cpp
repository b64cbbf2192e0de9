#include "ptxopt/Host/Source/CapturingLambdas.h"

#include "llvm/ADT/STLExtras.h"

namespace ptxopt {

/// The brace of the outermost `__host__ __device__` function around a token, or SourceTokens::none.
static size_t functionAround(const SourceTokens &tokens, size_t place) {
  size_t function = SourceTokens::none;
  for (size_t brace = tokens[place].brace; brace != SourceTokens::none; brace = tokens[brace].brace)
    if (size_t start = tokens.statementStart(brace);
        tokens.hasAttribute(start, brace, "host") && tokens.hasAttribute(start, brace, "device"))
      function = brace;
  return function;
}

/// One compiler captures a constant that another folds, and a variable that is named but not used.
static bool mayCaptureOthers(const SourceTokens &tokens, const Definition &lambda) {
  size_t end = tokens.closing(lambda.body);
  for (size_t index = lambda.body; index < end; ++index)
    if (tokens.isSpelt(index, {"(", "void", ")"}) ||
        llvm::is_contained({"constexpr", "sizeof", "decltype", "typeid", "noexcept"},
                           tokens.at(index)))
      return true;
  for (size_t index = functionAround(tokens, lambda.start); index < lambda.start; ++index) {
    if (!tokens.isWord(index) || !llvm::is_contained({"=", "{", "("}, tokens.at(index + 1)) ||
        !tokens.holdsWord(lambda.body, end, {tokens.at(index)}))
      continue;
    // The word is declared if it comes before any initializer, or after a comma.
    size_t start = tokens.statementStart(index);
    if (tokens.holdsWord(start, index, {"const", "constexpr", "&"}) &&
        (tokens.at(index - 1) == "," || !tokens.holdsWord(start, index, {"="})))
      return true;
  }
  return false;
}

std::vector<Definition> findCapturingLambdas(const SourceTokens &tokens) {
  std::vector<Definition> lambdas;
  for (size_t start = 0; start < tokens.size(); ++start) {
    if (tokens.at(start) != "[" || tokens[start].isInSystemHeader ||
        llvm::is_contained({"[", "]"}, tokens.at(start + 1)) ||
        !llvm::is_contained({"return", "(", ",", "=", "{", "}", ";", "?", ":"},
                            tokens.at(start - 1)))
      continue;
    size_t head = tokens.closing(start) + 1;
    Definition lambda{{}, start, tokens.bodyFrom(head)};
    if (!llvm::is_contained({"(", "{", "<", "mutable"}, tokens.at(head)) ||
        tokens.at(lambda.body) != "{" || tokens.closing(lambda.body) >= tokens.size() ||
        functionAround(tokens, start) == SourceTokens::none)
      continue;
    bool hasDefault = llvm::is_contained({"=", "&"}, tokens.at(start + 1)) &&
                      llvm::is_contained({",", "]"}, tokens.at(start + 2));
    if (!hasDefault || !mayCaptureOthers(tokens, lambda))
      lambdas.push_back(lambda);
  }
  return lambdas;
}

} // namespace ptxopt
