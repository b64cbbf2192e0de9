#include "ptxopt/Host/Source/Definitions.h"

#include "llvm/ADT/STLExtras.h"

#include <optional>

namespace ptxopt {

/// `struct ATTRIBUTES Outer::Name<ARGUMENTS> final : BASES {`. Returns the name, and leaves
/// `index` at the colon or the brace.
static std::optional<StringRef> readClassHead(const SourceTokens &tokens, size_t &index) {
  StringRef name;
  bool expectsName = true;
  for (int depth = 0; index < tokens.size() && tokens.at(index) != ";"; ++index) {
    StringRef text = tokens.at(index);
    if (text == ":" && tokens.at(index + 1) == ":") {
      ++index;
      expectsName = true;
    } else if (text == "__attribute__" || text == "alignas") {
      index = tokens.closing(index + 1);
    } else if (text == "[" || (depth && text == "(")) {
      index = tokens.closing(index);
    } else if (text == "{" || (!depth && text == ":")) {
      return name;
    } else if (depth || text == "<") {
      depth += (text == "<") - (text == ">");
    } else if (tokens.isWord(index) && std::exchange(expectsName, false)) {
      name = text;
    } else if (text != "final") {
      break;
    }
  }
  return std::nullopt;
}

std::vector<ClassDefinition> findClasses(const SourceTokens &tokens) {
  std::vector<ClassDefinition> classes;
  for (size_t start = 0; start < tokens.size(); ++start) {
    if (!llvm::is_contained({"struct", "class", "union"}, tokens.at(start)) ||
        tokens.at(start - 1) == "enum")
      continue;
    size_t bases = start + 1;
    std::optional<StringRef> name = readClassHead(tokens, bases);
    if (size_t body = name ? tokens.bodyFrom(bases) : start; tokens.at(body) == "{")
      classes.push_back({{*name, start, body}, bases});
  }
  return classes;
}

void forEachMember(const SourceTokens &tokens, const ClassDefinition &definition,
                   function_ref<void(size_t, size_t)> visit) {
  size_t start = definition.body + 1;
  for (size_t index = start, end = tokens.closing(definition.body); index < end;
       index = tokens.closing(index) + 1)
    if (tokens.at(index) == ";" || tokens.at(index) == "{")
      visit(std::exchange(start, tokens.closing(index) + 1), index);
}

static bool isSideAttribute(const SourceTokens &tokens, size_t index) {
  return tokens.isAttribute(index, "host") || tokens.isAttribute(index, "device");
}

/// `[]` also declares arrays, follows `delete` and names an operator.
static bool startsLambdaWithoutCaptures(const SourceTokens &tokens, size_t index) {
  StringRef before = tokens.at(index - 1), after = tokens.at(index + 2);
  if (tokens.at(index + 1) != "]")
    return false;
  if (tokens.isWord(index - 1))
    return llvm::is_contained({"return", "co_return", "co_yield", "else"}, before);
  return after == "(" || after == "<" ||
         llvm::is_contained({"(", ",", "=", "{", "}", ";", "?", ":", "+"}, before);
}

std::vector<LambdaDefinition> findLambdas(const SourceTokens &tokens) {
  std::vector<LambdaDefinition> lambdas;
  for (size_t start = 0; start < tokens.size(); ++start) {
    if (tokens.at(start) != "[" || tokens.at(start + 1) == "[" || tokens[start].isInSystemHeader)
      continue;
    size_t head = tokens.closing(start) + 1;
    if (!isSideAttribute(tokens, head) && !startsLambdaWithoutCaptures(tokens, start))
      continue;
    LambdaDefinition lambda{{{}, start, tokens.bodyFrom(head)}, false, false};
    for (size_t index = head; index < lambda.body; index = tokens.closing(index) + 1) {
      lambda.isHost |= tokens.isAttribute(index, "host");
      lambda.isDevice |= tokens.isAttribute(index, "device");
    }
    if (tokens.at(lambda.body) == "{" && tokens.closing(lambda.body) < tokens.size())
      lambdas.push_back(lambda);
  }
  return lambdas;
}

bool anyScope(const SourceTokens &tokens, size_t brace, function_ref<bool(size_t)> holds) {
  for (; brace < tokens.size(); brace = tokens[brace].brace)
    if (holds(brace))
      return true;
  return false;
}

bool isMarkedForDevice(const SourceTokens &tokens, size_t index) {
  size_t start = tokens.statementStart(index);
  for (StringRef attribute : {"device", "global", "constant", "managed"})
    if (tokens.hasAttribute(start, index, attribute))
      return true;
  return false;
}

StringRef declaredName(const SourceTokens &tokens, size_t start, size_t end) {
  int angles = 0;
  StringRef name;
  for (size_t index = start; index < end; index = tokens.closing(index) + 1) {
    StringRef text = tokens.at(index);
    if (text == "operator")
      return text;
    angles += (text == "<") - (text == ">");
    if (llvm::is_contained({"__attribute__", "decltype", "alignas", "explicit"}, text))
      index += tokens.at(index + 1) == "(";
    else if (angles <= 0 && tokens.isWord(index))
      name = text;
    else if (angles <= 0 && text == "(")
      return tokens.at(index + 1) == "*" ? declaredName(tokens, index + 1, tokens.closing(index))
                                         : name;
  }
  return name;
}

/// Unlike that of a lambda, a function's head may hold `operator=` or initialize members.
static size_t functionBodyFrom(const SourceTokens &tokens, size_t index) {
  for (; !llvm::is_contained({"", ";", ")", "}"}, tokens.at(index));
       index = tokens.closing(index) + 1)
    if (tokens.at(index) == "{" &&
        !llvm::is_contained({"{", ",", ">"}, tokens.at(tokens.closing(index) + 1)))
      break;
  return index;
}

std::vector<Definition> findDeviceFunctions(const SourceTokens &tokens) {
  std::vector<Definition> functions;
  for (size_t start = 0; start < tokens.size(); ++start)
    if (tokens.isAttribute(start, "device")) {
      size_t body = functionBodyFrom(tokens, start);
      functions.push_back({declaredName(tokens, start, body), start, body});
    }
  return functions;
}

} // namespace ptxopt
