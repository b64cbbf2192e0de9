// A class whose data members depend on `__CUDA_ARCH__` is read wrongly by the side that did not
// write it.

#include "ptxopt/Host/Hazards/Declarations.h"
#include "ptxopt/Host/Hazards/Hazards.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/MangledName.h"

#include <set>

namespace ptxopt {
namespace {

/// What one side says of each name. Several classes or aliases may share one.
using Spellings = llvm::StringMap<std::set<std::string>>;

Spellings spellAliases(const SourceTokens &tokens) {
  Spellings aliases;
  for (size_t start = 0; start < tokens.size(); ++start) {
    bool isUsing = tokens.at(start) == "using" && tokens.at(start + 2) == "=";
    if (tokens[start].isInSystemHeader || (!isUsing && tokens.at(start) != "typedef"))
      continue;
    size_t end = tokens.statementEnd(start);
    aliases[tokens.at(isUsing ? start + 1 : end - 1)].insert(tokens.spell(start, end));
  }
  return aliases;
}

bool differs(const Spellings &host, const Spellings &device, StringRef name) {
  auto first = host.find(name), second = device.find(name);
  if (first == host.end() || second == device.end())
    return false;
  // One side may just have more things of that name.
  return !std::ranges::includes(first->second, second->second) &&
         !std::ranges::includes(second->second, first->second);
}

/// `mark` stands for the side in each use of an alias that differs.
Spellings spellLayouts(const SourceTokens &tokens, function_ref<bool(StringRef)> aliasDiffers,
                       char mark) {
  Spellings layouts;
  for (const ClassDefinition &each : findClasses(tokens)) {
    if (tokens[each.start].isInSystemHeader)
      continue;
    std::string text;
    for (auto [start, end] : findDataMembers(tokens, each)) {
      text += tokens.spell(start, end);
      for (size_t index = start; index + 1 < end; ++index)
        text.append(aliasDiffers(tokens.at(index)), mark);
    }
    layouts[each.name].insert(text);
  }
  return layouts;
}

/// The classes that a kernel's parameters lead to, each with such a kernel.
llvm::MapVector<StringRef, Definition> findPassedClasses(const LoweredCode &code) {
  const SourceTokens &tokens = code.tokens;
  // A pointer to a base may lead to a derived class. A base is a member that starts with `__b_`.
  llvm::StringMap<SmallVector<StringRef>> derived;
  for (const auto &[name, each] : code.classes)
    for (size_t index = each.body; index < tokens.closing(each.body); ++index)
      if (tokens.at(index).starts_with("__b_"))
        derived[tokens.at(index - 1)].push_back(name);

  llvm::MapVector<StringRef, Definition> passed;
  auto addNamed = [&](size_t start, size_t end, const Definition &kernel) {
    for (size_t index = start; index < end; ++index)
      if (code.classes.contains(tokens.at(index)))
        passed.insert({tokens.at(index), kernel});
  };
  for (const Definition &kernel : code.kernels)
    addNamed(kernel.start, kernel.body, kernel);
  for (size_t done = 0; done < passed.size(); ++done) {
    auto [name, kernel] = passed.begin()[done];
    size_t body = code.classes.lookup(name).body;
    addNamed(body, tokens.closing(body), kernel);
    for (StringRef each : derived.lookup(name))
      passed.insert({each, kernel});
  }
  return passed;
}

} // namespace

llvm::StringSet<> findClassesWithOtherData(const SourceTokens &host, const SourceTokens &device) {
  Spellings hostAliases = spellAliases(host), deviceAliases = spellAliases(device);
  auto aliasDiffers = [&](StringRef name) { return differs(hostAliases, deviceAliases, name); };
  Spellings onHost = spellLayouts(host, aliasDiffers, 'h'),
            onDevice = spellLayouts(device, aliasDiffers, 'd');
  llvm::StringSet<> names;
  for (StringRef name : onHost.keys())
    if (differs(onHost, onDevice, name))
      names.insert(name);
  return names;
}

void findLayoutsThatDiffer(const SourceTokens &host, const SourceTokens &device,
                           const LoweredCode &code, Hazards &hazards) {
  llvm::StringSet<> names = findClassesWithOtherData(host, device);
  for (const auto &[name, kernel] : findPassedClasses(code))
    if (names.contains(plainName(name)))
      hazards.push_back(
          {SourceHazard::Kind::Layout, locate(code.tokens[kernel.body]),
           "kernel '" + shortName(kernel.name) + "' is given class '" + shortName(name) +
               "', which has other data members on the host",
           noteAt(code.tokens[code.classes.lookup(name).body], "it is defined here")});
}

} // namespace ptxopt
