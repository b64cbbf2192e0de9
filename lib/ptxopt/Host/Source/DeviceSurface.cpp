#include "ptxopt/Host/Source/DeviceSurface.h"

#include "ptxopt/Host/Source/DeviceClasses.h"

namespace ptxopt {

/// Whether the declaration that holds `index` has one of the words before it.
static bool headHas(const SourceTokens &tokens, size_t index, ArrayRef<StringRef> words) {
  for (size_t each = tokens.statementStart(index); each < index; each = tokens.closing(each) + 1)
    if (llvm::is_contained(words, tokens.at(each)))
      return true;
  return false;
}

/// Visits the brace of the function's body, and each that lies around it.
static bool anyScope(const SourceTokens &tokens, size_t brace, function_ref<bool(size_t)> holds) {
  for (; brace < tokens.size(); brace = tokens[brace].brace)
    if (holds(brace))
      return true;
  return false;
}

bool isInTemplate(const SourceTokens &tokens, const Definition &function) {
  return anyScope(tokens, function.body,
                  [&](size_t brace) { return headHas(tokens, brace, {"template"}); });
}

static bool isAtNamespaceScope(const SourceTokens &tokens, const Definition &function) {
  return !anyScope(tokens, tokens[function.body].brace, [&](size_t brace) {
    return !headHas(tokens, brace, {"namespace"}) && !tokens.at(brace - 1).starts_with("\"");
  });
}

static bool isFileLocal(const SourceTokens &tokens, const Definition &function) {
  return (headHas(tokens, function.body, {"static"}) && isAtNamespaceScope(tokens, function)) ||
         anyScope(tokens, function.body,
                  [&](size_t brace) { return tokens.at(brace - 1) == "namespace"; });
}

/// Such as `template class Cell<float>;`, or a specialization.
static bool namesInstances(const SourceTokens &tokens) {
  for (size_t index = 0; index < tokens.size(); ++index)
    if (tokens.at(index) == "template" && !tokens[index].isInSystemHeader &&
        (tokens.at(index + 1) != "<" || tokens.at(index + 2) == ">") &&
        tokens.statementStart(index) == index)
      return true;
  return false;
}

DeviceSurface::DeviceSurface(const SourceTokens &tokens, StringRef mainFile) {
  bool exportsInstances = namesInstances(tokens);
  auto isExported = [&](const Definition &function) {
    bool isVariable = tokens.at(function.body - 1) == "=";
    if (tokens.at(function.body) != "{" || isVariable || isFileLocal(tokens, function))
      return false;
    const SourceToken &body = tokens[function.body];
    if (isInTemplate(tokens, function))
      return exportsInstances || (body.file != mainFile && !body.isInSystemHeader);
    // Another file cannot see the inline functions of this one.
    return body.file != mainFile ||
           (isAtNamespaceScope(tokens, function) &&
            !headHas(tokens, function.body, {"inline", "__inline__", "constexpr"}));
  };
  for (const Definition &function : findDeviceFunctions(tokens)) {
    functions.insert(function.name);
    if (isExported(function))
      ++exported[function.name];
  }

  std::vector<ClassDefinition> classes = findDeviceClasses(tokens);
  for (const ClassDefinition &each : classes)
    for (StringRef name : findVirtualFunctions(tokens, each))
      virtuals.insert(name);
  if (!virtuals.empty())
    for (const ClassDefinition &each : classes)
      virtuals.insert(each.name);
}

/// The token after a name and its template arguments. A `<` may also compare, which does no harm.
static StringRef afterName(const SourceTokens &tokens, size_t name) {
  size_t index = name + 1;
  for (int depth = 0; depth || (index == name + 1 && tokens.at(index) == "<");
       index = tokens.closing(index) + 1) {
    if (llvm::is_contained({"", ";", ")", "}"}, tokens.at(index)))
      break;
    depth += (tokens.at(index) == "<") - (tokens.at(index) == ">");
  }
  return tokens.at(index);
}

bool mayTakeAddresses(const SourceTokens &tokens, const DeviceSurface &surface) {
  // A constructor has no address.
  llvm::StringSet<> classes;
  for (const ClassDefinition &each : findClasses(tokens))
    classes.insert(each.name);
  for (size_t index = 0; index < tokens.size(); ++index) {
    StringRef text = tokens.at(index);
    if (tokens[index].isInSystemHeader || !surface.functions.contains(text) ||
        classes.contains(text) || tokens.at(index - 1) == ".")
      continue;
    if (text == "operator" ? tokens.at(index - 1) == ":" : afterName(tokens, index) != "(")
      return true;
  }
  return false;
}

} // namespace ptxopt
