#include "ptxopt/Wrapper/Program/DeviceTypes.h"

#include "ptxopt/Support/MangledName.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

namespace ptxopt {

using Parameters = DeviceTypes::Parameters;
using Tokens = ArrayRef<StringRef>;

static bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; }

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
      else if (line.starts_with("'\"'"))
        size = 3;
      else
        visit(line.take_front(size));
      line = line.substr(size);
    }
  }
}

/// The index of the bracket that closes the first token, or the last index.
static size_t closing(Tokens tokens) {
  int depth = 0;
  for (auto [index, token] : llvm::enumerate(tokens)) {
    depth += (token == "(" || token == "{") - (token == ")" || token == "}");
    if (depth <= 0)
      return index;
  }
  return tokens.size() - 1;
}

/// How a class is spelt inside a mangled name.
static std::string mangledType(StringRef tag) {
  if (tag.consume_front("__SO__") || tag.consume_front("_Z"))
    return tag.str();
  return std::to_string(tag.size()) + tag.str();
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
      else if (rest[0] == "(" && rest[1] == "*")
        readPointer(rest.drop_front(closing(rest) + 1));
      else if (!depth && rest[1] == "(" && isWordCharacter(rest[0].front()))
        if (std::optional<Parameters> parameters = readParameters(rest.drop_front()))
          types_.functions.try_emplace(rest[0].str(), *parameters);
    }
  }

private:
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
        typedefs_[words.back()] = readType(words.drop_back()).value_or("?");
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
  /// place, as in `__b_BASE___b_ITS_BASE___vptr`.
  void readClass(StringRef tag, Tokens body) {
    std::set<std::string> &bases = types_.classes[mangledType(tag)];
    for (auto [index, member] : llvm::enumerate(body)) {
      StringRef path = member;
      if (!path.starts_with("__b_") && !path.starts_with("__v_"))
        continue;
      if (path.consume_back("___vptr"))
        while (!path.empty()) {
          path = path.drop_front(4);
          size_t end = std::min(path.find("___b_"), path.find("___v_"));
          bases.insert(path.take_front(end).str());
          path = path.substr(end).substr(1);
        }
      if (index >= 2 && body[index - 2] == "struct")
        bases.insert(mangledType(body[index - 1]));
    }
  }

  /// Nothing if the words are no declaration, as the arguments of a call are not.
  std::optional<std::string> readType(Tokens words) const {
    words = words.drop_while([](StringRef word) { return word == "const" || word == "volatile"; });
    if (words.empty())
      return std::nullopt;
    std::string type;
    if (words.size() > 1 && (words[0] == "struct" || words[0] == "union"))
      // The front end numbers the types that it makes up.
      type = words[1].starts_with("__") ? "?" : "s" + mangledType(words[1]);
    else if (words[0] == "float" || llvm::is_contained(words.take_front(2), "double"))
      type = words[0] == "float" ? "f" : "d";
    else if (llvm::is_contained({"char", "short", "int", "long", "signed", "unsigned", "enum"},
                                words[0]))
      type = "i";
    else if (words[0] == "void" || words[0] == "." || words[0].starts_with("__int128"))
      type = "?";
    else if (auto known = typedefs_.find(words[0]); known != typedefs_.end())
      type = known->second;
    else
      return std::nullopt;

    size_t stars = llvm::count(words, "*");
    if (!stars)
      return type;
    if (stars > 1 || llvm::is_contained(words, "(") || type == "?" || type == "i" || type[0] == 'p')
      return "p";
    const StringRef *next = llvm::find(words, "*") + 1;
    if (type[0] == 's' && next != words.end() && *next == "const")
      return "t" + type.substr(1);
    return "p" + type;
  }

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
      std::optional<std::string> type = readType(list.take_front(end));
      if (!type && parameters.empty())
        return std::nullopt;
      parameters.push_back(type.value_or("?"));
      list = list.drop_front(std::min(end + 1, list.size()));
    }
    return parameters;
  }

  DeviceTypes &types_;
  llvm::StringMap<std::string> typedefs_;
};

} // namespace

void DeviceTypes::read(StringRef source) {
  std::vector<StringRef> tokens;
  forEachToken(source, [&](StringRef token) { tokens.push_back(token); });
  Reader(*this).read(tokens);
}

void DeviceTypes::merge(const DeviceTypes &other) {
  pointers.insert(other.pointers.begin(), other.pointers.end());
  functions.insert(other.functions.begin(), other.functions.end());
  for (const auto &[name, bases] : other.classes)
    classes[name].insert(bases.begin(), bases.end());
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

static constexpr int formatVersion = 1;

std::string DeviceTypes::pack() const {
  using llvm::json::Array, llvm::json::Object;
  Object packedFunctions, packedClasses;
  for (const auto &[name, parameters] : functions)
    packedFunctions[name] = Array(parameters);
  for (const auto &[name, bases] : classes)
    packedClasses[name] = Array(bases);
  llvm::json::Value all = Object{{"version", formatVersion},
                                 {"pointers", Array(pointers)},
                                 {"functions", std::move(packedFunctions)},
                                 {"classes", std::move(packedClasses)},
                                 {"hiddenVariables", Array(hiddenVariables)}};
  std::string text;
  llvm::raw_string_ostream(text) << all;
  return text;
}

DeviceTypes DeviceTypes::unpack(StringRef text) {
  std::optional<llvm::json::Value> all = llvm::expectedToStdOptional(llvm::json::parse(text));
  if (!all)
    return {};
  llvm::json::Path::Root root;
  llvm::json::ObjectMapper fields(*all, root);
  DeviceTypes types;
  int version = 0;
  std::vector<Parameters> pointers;
  std::map<std::string, std::vector<std::string>> classes;
  std::vector<std::string> hidden;
  if (!fields || !fields.map("version", version) || version != formatVersion ||
      !fields.map("pointers", pointers) || !fields.map("functions", types.functions) ||
      !fields.map("classes", classes) || !fields.map("hiddenVariables", hidden))
    return {};
  types.pointers = {pointers.begin(), pointers.end()};
  types.hiddenVariables = {hidden.begin(), hidden.end()};
  for (const auto &[name, bases] : classes)
    types.classes[name] = {bases.begin(), bases.end()};
  return types;
}

} // namespace ptxopt
