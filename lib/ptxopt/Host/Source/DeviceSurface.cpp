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

bool isInTemplate(const SourceTokens &tokens, const Definition &function) {
  return anyScope(tokens, function.body,
                  [&](size_t brace) { return headHas(tokens, brace, {"template"}); });
}

static bool isAtNamespaceScope(const SourceTokens &tokens, const Definition &function) {
  return !anyScope(tokens, tokens[function.body].brace, [&](size_t brace) {
    return !headHas(tokens, brace, {"namespace"}) && !tokens.at(brace - 1).starts_with("\"");
  });
}

static bool isInline(const SourceTokens &tokens, const Definition &function) {
  return headHas(tokens, function.body, {"inline", "__inline__", "constexpr"});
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

static void addConstexprFunctions(DeviceSurface &surface, const SourceTokens &tokens,
                                  StringRef mainFile) {
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (tokens.at(index) != "constexpr" || tokens.at(index - 1) == "if")
      continue;
    size_t end = index;
    while (!llvm::is_contained({"", ";", "=", "{", "("}, tokens.at(end)) ||
           tokens.at(end - 1) == "__attribute__" || tokens.at(end - 1) == "decltype")
      end = tokens.closing(end) + 1;
    if (tokens.at(end) != "(")
      continue;
    surface.functions.insert(declaredName(tokens, index, end + 1));
    surface.unmarked.insert(declaredName(tokens, index, end + 1));
    surface.exportsUnmarked |= !tokens[index].isInSystemHeader && tokens[index].file != mainFile;
  }
}

DeviceSurface::DeviceSurface(const SourceTokens &tokens, StringRef mainFile,
                             bool isConstexprOnDevice) {
  std::vector<Definition> definitions = findDeviceFunctions(tokens);
  llvm::StringSet<> classNames, inHeaders, inUsersCode;
  for (const ClassDefinition &each : findClasses(tokens))
    classNames.insert(each.name);
  for (const Definition &function : definitions)
    if (tokens[function.start].file != mainFile && !tokens[function.start].isInSystemHeader)
      inHeaders.insert(function.name);
  for (size_t index = 0; index < tokens.size(); ++index)
    if (!tokens[index].isInSystemHeader && tokens.isWord(index))
      inUsersCode.insert(tokens.at(index));

  bool exportsInstances = namesInstances(tokens);
  auto isExported = [&](const Definition &function) {
    bool isVariable = tokens.at(function.body - 1) == "=";
    if (tokens.at(function.body) != "{" || isVariable || isFileLocal(tokens, function))
      return false;
    // Of a library's templates, the user's files share those that they name.
    if (tokens[function.body].isInSystemHeader)
      return exportsInstances || inUsersCode.contains(function.name) ||
             !isInTemplate(tokens, function);
    if (tokens[function.body].file != mainFile || inHeaders.contains(function.name))
      return true;
    // Another file cannot see the templates and inline functions of this one.
    if (isInTemplate(tokens, function))
      return exportsInstances;
    return isAtNamespaceScope(tokens, function) && !isInline(tokens, function);
  };
  for (const Definition &function : definitions) {
    bool isMember = function.body < tokens.size() && !isAtNamespaceScope(tokens, function);
    if (!isMember || !classNames.contains(function.name))
      functions.insert(function.name);
    if (isExported(function))
      ++exported[function.name];
    else if (tokens.at(function.body) == "{" && tokens[function.body].file == mainFile)
      hidden.insert(function.name);
  }
  if (isConstexprOnDevice)
    addConstexprFunctions(*this, tokens, mainFile);

  std::vector<ClassDefinition> classes = findDeviceClasses(tokens);
  for (const ClassDefinition &each : classes)
    for (StringRef name : findVirtualFunctions(tokens, each))
      virtuals.insert(name);

  // Marking a member keeps neither its thunks, nor the variant of a constructor or destructor that
  // derived classes call. Another file makes its own only if the member is inline.
  bool mayHaveThunks = llvm::any_of(classes, [&](const ClassDefinition &each) {
    return tokens.holdsWord(each.bases, each.body, {",", "virtual"});
  });
  exportsUnmarked |= llvm::any_of(definitions, [&](const Definition &function) {
    return (classNames.contains(function.name) ||
            (mayHaveThunks && virtuals.contains(function.name))) &&
           !tokens[function.start].isInSystemHeader && isExported(function) &&
           (isInTemplate(tokens, function)
                ? exportsInstances
                : isAtNamespaceScope(tokens, function) && !isInline(tokens, function));
  });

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
  for (size_t index = 0; index < tokens.size(); ++index) {
    StringRef text = tokens.at(index);
    if (tokens[index].isInSystemHeader || !surface.functions.contains(text))
      continue;
    if (text == "operator" ? tokens.at(index - 1) == ":" : afterName(tokens, index) != "(")
      return true;
  }
  return false;
}

} // namespace ptxopt
