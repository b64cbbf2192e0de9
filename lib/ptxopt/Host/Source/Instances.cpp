#include "ptxopt/Host/Source/Instances.h"

#include "ptxopt/Host/Source/DeviceSurface.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

std::set<std::string> findSharedTemplates(const SourceTokens &tokens, StringRef mainFile) {
  std::set<std::string> names;
  for (const Definition &function : findDeviceFunctions(tokens))
    if (const SourceToken &start = tokens[function.start];
        !start.isInSystemHeader && start.file != mainFile && tokens.at(function.body) == "{" &&
        tokens.hasAttribute(tokens.statementStart(function.start), function.body, "host") &&
        isInTemplate(tokens, function))
      names.insert(function.name.str());
  return names;
}

std::string instantiationOf(StringRef function) {
  MangledName name(function);
  const NamePart *root = name.root();
  if (!root || root->kind != NamePart::Function || name.isLocalToUnit() ||
      StringRef(name.spell(*root)).contains('\''))
    return {};
  if (root->parts.front()->kind == NamePart::Instance)
    return "template " + name.spell(*root) + ";";
  for (const NamePart *scope = root->scope(); scope; scope = scope->scope())
    if (scope->kind == NamePart::Instance)
      return "template struct " + name.spell(*root->scope()) + ";";
  return {};
}

std::string keepWhatIsDeclared(StringRef instantiations, StringRef source) {
  SourceTokens tokens(source, SourceTokens::Toolkit::Read);
  llvm::StringSet<> words;
  for (size_t index = 0; index < tokens.size(); ++index)
    words.insert(tokens.at(index));
  std::string kept;
  for (StringRef line : llvm::split(instantiations, '\n')) {
    SourceTokens own(line);
    if (llvm::all_of(llvm::seq(own.size()), [&](size_t index) {
          return !own.isWord(index) || words.contains(own.at(index));
        }))
      kept.append(line).push_back('\n');
  }
  return kept;
}

} // namespace ptxopt
