#include "ptxopt/Wrapper/DeviceClasses.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace ptxopt {

static bool isWord(StringRef text) {
  return !text.empty() && (llvm::isAlpha(text.front()) || text.front() == '_');
}

/// `struct ATTRIBUTES Outer::Name<ARGUMENTS> final : BASES {`. Returns the name, and leaves
/// `index` at the colon or the brace. Anything else gives no name.
static StringRef readClassHead(const SourceTokens &tokens, size_t &index) {
  StringRef name;
  bool expectsName = true;
  for (int depth = 0; index < tokens.size(); ++index) {
    StringRef text = tokens.at(index);
    if (text == ":" && tokens.at(index + 1) == ":") {
      ++index;
      expectsName = true;
    } else if (text == "__attribute__" || text == "alignas") {
      index = tokens.closing(index + 1);
    } else if (text == "[" || (depth && text == "(")) {
      index = tokens.closing(index);
    } else if (text == "{" || text == ";" || (!depth && text == ":")) {
      return text == ";" ? "" : name;
    } else if (depth || text == "<") {
      depth += (text == "<") - (text == ">");
    } else if (isWord(text) && std::exchange(expectsName, false)) {
      name = text;
    } else if (text != "final") {
      break;
    }
  }
  return {};
}

std::vector<ClassDefinition> findDeviceClasses(const SourceTokens &tokens) {
  std::vector<ClassDefinition> classes;
  llvm::StringSet<> withDeviceMembers;
  for (size_t start = 0; start < tokens.size(); ++start) {
    if (!llvm::is_contained({"struct", "class"}, tokens.at(start)) ||
        tokens.at(start - 1) == "enum")
      continue;
    size_t body = start + 1;
    StringRef name = readClassHead(tokens, body);
    if (name.empty())
      continue;
    bool mayBeVirtual = tokens.at(body) == ":", isForDevice = false;
    for (size_t end = tokens.bodyFrom(body); body < end; ++body)
      isForDevice |= withDeviceMembers.contains(tokens.at(body));
    if (tokens.at(body) != "{")
      continue;
    for (size_t index = body + 1; !llvm::is_contained({"}", ""}, tokens.at(index)); ++index) {
      isForDevice |= tokens.isAttribute(index, "device");
      mayBeVirtual |= tokens.at(index) == "virtual";
      if (tokens.at(index) == "{")
        index = tokens.closing(index);
    }
    if (isForDevice)
      withDeviceMembers.insert(name);
    if (isForDevice && mayBeVirtual)
      classes.push_back({name, body});
  }
  return classes;
}

} // namespace ptxopt
