#include "ptxopt/Host/Source/DeviceClasses.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace ptxopt {

static bool holds(size_t start, size_t end, function_ref<bool(size_t)> test) {
  for (size_t index = start; index < end; ++index)
    if (test(index))
      return true;
  return false;
}

static bool isDeclaredVirtual(const SourceTokens &tokens, size_t start, size_t end) {
  return tokens.holdsWord(start, end, {"virtual", "override", "final"});
}

std::vector<ClassDefinition> findDeviceClasses(const SourceTokens &tokens) {
  std::vector<ClassDefinition> classes;
  llvm::StringSet<> withDeviceMembers;
  for (const ClassDefinition &each : findClasses(tokens)) {
    bool mayBeVirtual = each.bases != each.body;
    bool isForDevice = holds(each.bases, each.body, [&](size_t index) {
      return withDeviceMembers.contains(tokens.at(index));
    });
    forEachMember(tokens, each, [&](size_t start, size_t end) {
      mayBeVirtual |= tokens.holdsWord(start, end, {"virtual"});
      isForDevice |=
          holds(start, end, [&](size_t index) { return tokens.isAttribute(index, "device"); });
    });
    if (isForDevice)
      withDeviceMembers.insert(each.name);
    if (isForDevice && mayBeVirtual && !each.name.empty())
      classes.push_back(each);
  }
  return classes;
}

/// All in a class's definition that can decide its slots.
static std::string slotDeclarations(const SourceTokens &tokens, const ClassDefinition &definition) {
  std::string text;
  auto append = [&](size_t start, size_t end) {
    for (size_t index = start; index < end; ++index)
      if (tokens.at(index) == "__attribute__")
        index = tokens.closing(index + 1);
      else
        text.append(tokens.at(index)).push_back(' ');
  };
  append(definition.bases, definition.body);
  // An override needs no keyword, and gets a slot of its own unless it is for the first base.
  bool countsAll = tokens.holdsWord(definition.bases, definition.body, {",", "virtual"});
  forEachMember(tokens, definition, [&](size_t start, size_t end) {
    if (isDeclaredVirtual(tokens, start, end) || (countsAll && tokens.holdsWord(start, end, {"("})))
      append(start, end);
  });
  return text;
}

std::set<std::string> findClassesThatDiffer(const SourceTokens &host, const SourceTokens &device) {
  std::vector<ClassDefinition> classes = findClasses(host);
  llvm::StringMap<std::set<std::string>> onHost, onDevice;
  for (const ClassDefinition &each : classes)
    onHost[each.name].insert(slotDeclarations(host, each));
  for (const ClassDefinition &each : findClasses(device))
    onDevice[each.name].insert(slotDeclarations(device, each));

  std::set<std::string> names;
  llvm::StringSet<> virtualOnDevice;
  for (const ClassDefinition &each : findDeviceClasses(device))
    virtualOnDevice.insert(each.name);
  for (const auto &[name, declarations] : onDevice)
    if (auto other = onHost.find(name); other != onHost.end() && other->second != declarations) {
      auto isVirtual = [](StringRef text) { return text.contains("virtual "); };
      if (virtualOnDevice.contains(name) || llvm::any_of(other->second, isVirtual))
        names.insert(name.str());
    }

  // A base that is not named as a class may be an alias or a template's parameter.
  auto mayDiffer = [&](const ClassDefinition &derived) {
    int angles = 0;
    return holds(derived.bases, derived.body, [&](size_t index) {
      StringRef word = host.at(index);
      angles += (word == "<") - (word == ">");
      bool isBase =
          angles == 0 && llvm::is_contained({",", "{", "<", ".", "("}, host.at(index + 1));
      return host.isWord(index) &&
             (names.contains(word.str()) || (isBase && !onHost.contains(word)));
    });
  };
  for (size_t known = 0; known != names.size();) {
    known = names.size();
    for (const ClassDefinition &each : classes)
      if (mayDiffer(each))
        names.insert(each.name.str());
  }
  return names;
}

/// The last word of `&A::B<int>::name` at `index`, if it is not called or indexed.
static StringRef memberNamedAt(const SourceTokens &tokens, size_t index) {
  if (tokens.at(index) != "&")
    return {};
  for (int angles = 0; ++index < tokens.size(); index = tokens.closing(index)) {
    StringRef text = tokens.at(index), next = tokens.at(index + 1);
    angles += (text == "<") - (text == ">");
    bool isQualified = tokens.at(index - 1) == ":" && tokens.at(index - 2) == ":";
    bool isScope = next == "<" || (next == ":" && tokens.at(index + 2) == ":");
    if (angles == 0 && isQualified && tokens.isWord(index) && (!isScope || text == "operator"))
      return text == "operator" || (next != "(" && next != "[") ? text : "";
    bool isOfName = tokens.isWord(index) || text == ":" || text == ">" ||
                    (text == "(" && tokens.at(index - 1) == "decltype");
    if (text == ";" || angles < 0 || (angles == 0 && !isOfName))
      break;
  }
  return {};
}

static bool mayEvaluate(Side side, const SourceTokens &tokens, size_t place,
                        const std::set<size_t> &classBodies) {
  // A constant, a template's argument and a member's initializer may serve both sides.
  size_t start = tokens.statementStart(place);
  int angles = 0;
  for (size_t index = start; index < place; ++index)
    angles += (tokens.at(index) == "<") - (tokens.at(index) == ">" && tokens.at(index - 1) != "-");
  bool isShared = angles > 0 || classBodies.contains(tokens[place].brace);

  bool isHost = false, isDevice = false;
  for (size_t end = place; end != SourceTokens::none; end = tokens[end].brace) {
    bool isFirstName = true;
    for (size_t index = tokens.statementStart(end); index < end; ++index) {
      StringRef text = tokens.at(index);
      isShared |= text == "constexpr" || text == "consteval";
      isShared |= text == "const" && isFirstName && tokens.holdsWord(index, end, {"="});
      isFirstName &= text != "(";
      isHost |= tokens.isAttribute(index, "host");
    }
    isDevice |= isMarkedForDevice(tokens, end);
  }
  return side == Side::Host ? isHost || !isDevice : isDevice || isShared;
}

std::vector<StringRef> findVirtualFunctions(const SourceTokens &tokens,
                                            const ClassDefinition &definition) {
  std::vector<StringRef> names;
  forEachMember(tokens, definition, [&](size_t start, size_t end) {
    if (isDeclaredVirtual(tokens, start, end))
      names.push_back(declaredName(tokens, start, end));
  });
  return names;
}

std::set<std::string> findVirtualMemberPointers(const SourceTokens &tokens, Side side) {
  llvm::StringSet<> virtuals;
  std::set<size_t> classBodies;
  for (const ClassDefinition &each : findClasses(tokens)) {
    classBodies.insert(each.body);
    for (StringRef name : findVirtualFunctions(tokens, each))
      virtuals.insert(name);
  }
  std::set<std::string> names;
  for (size_t index = 0; index < tokens.size(); ++index)
    if (StringRef name = memberNamedAt(tokens, index);
        !name.empty() && virtuals.contains(name) && mayEvaluate(side, tokens, index, classBodies))
      names.insert(name.str());
  return names;
}

} // namespace ptxopt
