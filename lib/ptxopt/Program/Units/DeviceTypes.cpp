#include "ptxopt/Program/Units/DeviceTypes.h"

#include "ptxopt/Program/Units/LoweredBodies.h"
#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace ptxopt {

using Parameters = DeviceTypes::Parameters;

/// With its quotes.
static size_t stringLength(StringRef text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"')
    end += text[end] == '\\' ? 2 : 1;
  return end + 1;
}

/// Visits the words and punctuation, without literals, directives and what `#if 0` leaves out.
static void forEachToken(StringRef source, function_ref<void(StringRef)> visit) {
  unsigned skipped = 0;
  for (StringRef line : llvm::split(source, '\n')) {
    if (line.starts_with("#if"))
      skipped += skipped || line.rtrim() == "#if 0";
    else if (skipped && line.starts_with("#endif"))
      --skipped;
    while (!skipped && !(line = line.ltrim()).empty() && !line.starts_with("#")) {
      size_t size = std::max<size_t>(line.take_while(isWordCharacter).size(), 1);
      if (line.starts_with("\""))
        size = stringLength(line);
      else if (line.starts_with("'\"") || line.starts_with("'\\"))
        size = line[1] == '"' ? 2 : 3;
      else
        visit(line.take_front(size));
      line = line.substr(size);
    }
  }
}

/// A class's name without what may differ from unit to unit: template arguments, unnamed
/// namespaces, and those with a number, such as the version and architectures that Thrust puts into
/// one.
static std::string keyOf(const NamePart &name) {
  std::string key = name.baseName().text;
  for (const NamePart *scope = name.scope(); scope; scope = scope->scope())
    if (StringRef word = scope->baseName().text;
        llvm::all_of(word, [](char c) { return llvm::isAlpha(c) || c == '_'; }))
      key.insert(0, (word + "::").str());
  return key;
}

using ClassNamer = std::string (*)(const NamePart &);

/// `type` is as it is spelt inside a mangled name. Nothing if it is not.
static std::optional<std::string> keyOfType(StringRef type, ClassNamer namer = keyOf) {
  std::string mangled = ("_Z" + type).str();
  MangledName name(mangled);
  if (!name.root() || name.root()->kind == NamePart::Function)
    return std::nullopt;
  return namer(*name.root());
}

/// Empty for a type that the front end made up and numbered.
static std::string keyOfTag(StringRef tag, ClassNamer namer = keyOf) {
  if (tag.consume_front("__SO__") || tag.consume_front("_Z"))
    return keyOfType(tag, namer).value_or("");
  return tag.size() > 3 && tag.starts_with("__") && llvm::isDigit(tag[3]) ? "" : tag.str();
}

static std::vector<StringRef> withoutAttributes(Tokens tokens) {
  std::vector<StringRef> rest;
  for (size_t index = 0; index < tokens.size(); ++index)
    if (tokens[index] == "__attribute__" && index + 1 < tokens.size())
      index += 1 + closing(tokens.drop_front(index + 1));
    else
      rest.push_back(tokens[index]);
  return rest;
}

template <class Sets> static void mergeSets(Sets &into, const Sets &from) {
  for (const auto &[key, set] : from)
    into[key].insert(set.begin(), set.end());
}

namespace {

class Reader {
public:
  explicit Reader(DeviceTypes &types) : types_(types) {}

  void read(Tokens tokens) {
    unsigned depth = 0;
    for (size_t index = 0; index + 2 < tokens.size(); ++index) {
      Tokens rest = tokens.drop_front(index);
      depth += (rest[0] == "{") - (rest[0] == "}");
      if (rest[0] == "typedef")
        readTypedef(rest.drop_front().take_until([](StringRef each) { return each == ";"; }));
      else if (rest[0] == "struct" && rest[2] == "{")
        readClass(rest[1], rest.slice(2, closing(rest.drop_front(2))));
      else if (rest[0] == "(" && rest[1] == "*" && rest[2] != "(")
        readPointer(rest.drop_front(closing(rest) + 1));
      else if (!depth && rest[1] == "(" && isWordCharacter(rest[0].front()))
        if (std::optional<Parameters> parameters = readParameters(rest.drop_front()))
          types_.functions.try_emplace(rest[0].str(), *parameters);
    }
  }

  void readVirtualCalls(Tokens tokens, ArrayRef<StringRef> callers) {
    LoweredBodies bodies(tokens);
    llvm::StringMap<DeviceTypes::VirtualCalls> own;
    for (StringRef caller : callers) {
      if (!bodies.has(caller))
        continue;
      DeviceTypes::VirtualCalls &all = types_.virtualCalls[caller.str()];
      std::optional<llvm::SetVector<StringRef>> named = bodies.namedFrom(caller);
      if (!named)
        all.try_emplace(DeviceTypes::anySlot);
      for (StringRef name : named ? named->getArrayRef() : Tokens()) {
        auto [calls, isNew] = own.try_emplace(name);
        for (Tokens body : isNew ? bodies.of(name) : ArrayRef<Tokens>())
          readCallsIn(body, calls->second);
        mergeSets(all, calls->second);
      }
    }
  }

private:
  /// A virtual call is `(int (**)(struct A *const, int))((a->__vptr) + 2)`. One through a pointer
  /// to a member has such a cast too, of something else.
  void readCallsIn(Tokens body, DeviceTypes::VirtualCalls &calls) const {
    for (; body.size() > 5; body = body.drop_front()) {
      if (body.take_front(5) != Tokens{"(", "*", "*", ")", "("})
        continue;
      Tokens list = body.drop_front(4), rest = list.drop_front(closing(list) + 1);
      std::optional<Parameters> parameters = readParameters(list);
      Tokens end;
      if (rest.size() > 1 && rest[0] == ")")
        end = rest.slice(1, closing(rest.drop_front())).take_back(4);
      int64_t slot = 0;
      if (parameters && end.size() == 4 && end[0].ends_with("__vptr") && end[2] == "+" &&
          !end[3].getAsInteger(10, slot))
        calls[slot].insert(DeviceTypes::classOf(*parameters).value_or(""));
      else
        calls.try_emplace(DeviceTypes::anySlot);
    }
  }

  void readPointer(Tokens list) {
    if (std::optional<Parameters> parameters = readParameters(list))
      types_.pointers.insert(*parameters);
  }

  void readTypedef(Tokens words) {
    const StringRef *bracket = llvm::find(words, "(");
    if (words.size() < 2 || bracket == words.begin())
      return;
    if (bracket == words.end()) {
      if (isWordCharacter(words.back().front()))
        typedefs_[words.back()] = readType(words.drop_back());
      else
        typedefs_[*(llvm::find(words, "[") - 1)] = "?";
    } else if (bracket + 2 < words.end() && bracket[1] == "*") {
      typedefs_[*(std::find(bracket, words.end(), ")") - 1)] = "p";
    } else {
      typedefs_[bracket[-1]] = "?";
      readPointer({bracket, words.end()});
    }
  }

  /// A base is a member `__b_BASE`, or `__v_BASE` if it is virtual. Or its members stand in its
  /// place, as in `__b_BASE___b_ITS_BASE_x`. In C, a first member serves as a base.
  static void readBases(StringRef tag, Tokens body, ClassNamer namer, DeviceTypes::Bases &classes) {
    std::string key = keyOfTag(tag, namer);
    if (key.empty())
      return;
    std::set<std::string> &bases = classes[key];
    if (body.size() > 3 && body[1] == "struct" && body[3] != "*")
      if (std::string first = keyOfTag(body[2], namer); !first.empty())
        bases.insert(first);
    for (StringRef member : body)
      while (member.consume_front("__b_") || member.consume_front("__v_")) {
        std::optional<std::string> base;
        size_t end = 0;
        while (!base && end < member.size()) {
          end = std::min(member.find('_', end + 1), member.size());
          base = keyOfType(member.take_front(end), namer);
        }
        bases.insert(base.value_or(""));
        member = member.substr(end + 1);
      }
  }

  void readClass(StringRef tag, Tokens body) {
    readBases(tag, body, keyOf, types_.classes);
    readBases(tag, body, [](const NamePart &name) { return name.path(); }, types_.classPaths);
  }

  std::string readType(Tokens words) const {
    words = words.drop_while([](StringRef word) { return word == "const" || word == "volatile"; });
    if (words.empty())
      return "?";
    std::string type;
    if (words.size() > 1 && (words[0] == "struct" || words[0] == "union"))
      type = "s" + keyOfTag(words[1]);
    else if (words[0] == "float" || llvm::is_contained(words.take_front(2), "double"))
      type = words[0] == "float" ? "f" : "d";
    else if (llvm::is_contained({"char", "short", "int", "long", "signed", "unsigned", "enum"},
                                words[0]))
      type = "i";
    else
      type = typedefs_.contains(words[0]) ? typedefs_.lookup(words[0]) : "?";

    size_t stars = llvm::count(words, "*");
    if (!stars)
      return type == "s" ? "?" : type;
    if (stars > 1 || llvm::is_contained(words, "(") || type == "i" || type[0] == 'p')
      return "p";
    const StringRef *next = llvm::find(words, "*") + 1;
    if ((type[0] == 's' || type == "?") && next != words.end() && *next == "const")
      return "t" + type.substr(1);
    return type == "s" || type == "?" ? "p" : "p" + type;
  }

  /// The arguments of a call read as parameters of any type.
  std::optional<Parameters> readParameters(Tokens list) const {
    if (list.empty() || list[0] != "(" || !closing(list))
      return std::nullopt;
    list = list.slice(1, closing(list) - 1);
    Parameters parameters;
    if (list.size() == 1 && list[0] == "void")
      return parameters;
    while (!list.empty()) {
      size_t end = 0;
      while (end < list.size() && list[end] != ",")
        end += 1 + (list[end] == "(" ? closing(list.drop_front(end)) : 0);
      parameters.push_back(readType(list.take_front(end)));
      list = list.drop_front(std::min(end + 1, list.size()));
    }
    return parameters;
  }

  DeviceTypes &types_;
  llvm::StringMap<std::string> typedefs_;
};

} // namespace

void DeviceTypes::read(StringRef source, ArrayRef<StringRef> callers) {
  std::vector<StringRef> tokens;
  forEachToken(source, [&](StringRef token) { tokens.push_back(token); });
  tokens = withoutAttributes(tokens);
  Reader reader(*this);
  reader.read(tokens);
  if (!callers.empty())
    reader.readVirtualCalls(tokens, callers);
}

void DeviceTypes::merge(const DeviceTypes &other) {
  pointers.insert(other.pointers.begin(), other.pointers.end());
  functions.insert(other.functions.begin(), other.functions.end());
  mergeSets(classes, other.classes);
  mergeSets(classPaths, other.classPaths);
  for (const auto &[name, calls] : other.virtualCalls)
    mergeSets(virtualCalls[name], calls);
}

/// `this` follows the place for a result, if there is one.
std::optional<std::string> DeviceTypes::classOf(const Parameters &parameters) {
  for (StringRef type : ArrayRef(parameters).take_front(2))
    if (type.consume_front("t"))
      return type.str();
  return std::nullopt;
}

std::set<std::string> findHiddenVariables(StringRef hostSource, ArrayRef<StringRef> variables) {
  auto wordFor = [](StringRef variable) {
    MangledName name(variable);
    return name.root() ? name.root()->baseName().text : variable.str();
  };
  llvm::StringMap<unsigned> mentions;
  for (StringRef variable : variables)
    mentions[wordFor(variable)] = 0;
  if (!mentions.empty())
    forEachToken(hostSource, [&](StringRef token) {
      if (auto found = mentions.find(token); found != mentions.end())
        ++found->second;
    });
  std::set<std::string> hidden;
  for (StringRef variable : variables)
    if (mentions[wordFor(variable)] == 1)
      hidden.insert(variable.str());
  return hidden;
}

} // namespace ptxopt
