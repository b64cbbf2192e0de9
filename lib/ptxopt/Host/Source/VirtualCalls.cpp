#include "ptxopt/Host/Source/VirtualCalls.h"

#include "ptxopt/Host/Source/DeviceClasses.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace ptxopt {

/// What a token may call, if it does not declare it. Empty for most.
static StringRef useAt(const SourceTokens &tokens, size_t index) {
  StringRef text = tokens.at(index), before = tokens.at(index - 1);
  if (!tokens[index].isInSystemHeader) {
    if (text == "typeid" || text == "dynamic_cast" || text == "dynamic_pointer_cast")
      return VirtualCalls::anyType;
    if ((text == "~" && (before == "." || before == ">")) ||
        (text == "delete" && before != "=" && before != "operator" &&
         tokens.at(index + 1) != "[") ||
        llvm::is_contained({"destroy", "destroy_at", "destroy_n", "unique_ptr", "shared_ptr"},
                           text))
      return anyDestructor;
  }
  return tokens.isWord(index) && text != VirtualCalls::anyType ? text : "";
}

/// The words of the host's own functions, and of each `__host__ __device__` function that those
/// lead to, or that another file could call.
static llvm::StringSet<> findWordsThatHostRuns(const SourceTokens &tokens, StringRef mainFile) {
  std::vector<bool> isHostOnly(tokens.size(), true);
  llvm::StringMap<SmallVector<size_t, 1>> bodies;
  std::vector<StringRef> pending = {anyOperator};
  auto exclude = [&](size_t start, size_t body) {
    std::fill(isHostOnly.begin() + start,
              isHostOnly.begin() + std::min(tokens.closing(body), tokens.size()), false);
  };
  for (const Definition &function : findDeviceFunctions(tokens)) {
    size_t start = tokens.statementStart(function.start);
    bool isLambda =
        tokens.holdsWord(start, function.start, {"]"}) && !tokens.isSpelt(start, {"[", "["});
    bool isForBoth = tokens.hasAttribute(start, function.body, "host");
    if (isLambda && isForBoth)
      continue;
    exclude(function.start, function.body);
    if (isForBoth && tokens.at(function.body) == "{")
      bodies[function.name].push_back(function.body);
    else if (isForBoth && tokens[function.start].file != mainFile &&
             tokens[function.start].brace == SourceTokens::none)
      pending.push_back(function.name);
  }
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (tokens.isAttribute(index, "global"))
      exclude(index, tokens.bodyFrom(index));
    // The standard library has most common names, and calls none of the user's.
    if (isHostOnly[index] && !tokens[index].file.contains("/c++/"))
      pending.push_back(useAt(tokens, index));
  }

  llvm::StringSet<> words;
  while (!pending.empty()) {
    StringRef word = pending.back();
    pending.pop_back();
    if (words.insert(word).second && !word.empty())
      for (size_t body : bodies.lookup(word))
        for (size_t index = body; index < tokens.closing(body); ++index)
          pending.push_back(useAt(tokens, index));
  }
  return words;
}

VirtualCalls::VirtualCalls(const SourceTokens &host, StringRef mainFile) {
  std::vector<ClassDefinition> classes = findDeviceClasses(host);
  if (classes.empty())
    return;
  llvm::StringSet<> words = findWordsThatHostRuns(host, mainFile);
  if (words.contains(anyType))
    called.insert(anyType.str());
  for (const ClassDefinition &each : classes)
    forEachMember(host, each, [&](size_t start, size_t end) {
      if (!host.holdsWord(start, end, {"virtual", "override", "final"}) ||
          (host.hasAttribute(start, end, "device") && !host.hasAttribute(start, end, "host")))
        return;
      StringRef name = declaredName(host, start, end);
      if (name == each.name)
        name = anyDestructor;
      if (words.contains(name))
        called.insert(name.str());
      if (host[start].file != mainFile && name != anyDestructor)
        shared.insert(name.str());
    });
}

} // namespace ptxopt
