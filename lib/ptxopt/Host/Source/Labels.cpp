#include "ptxopt/Host/Source/Labels.h"

#include "ptxopt/Host/Source/CapturingLambdas.h"
#include "ptxopt/Host/Source/Definitions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <set>

namespace ptxopt {

namespace {

/// Unlike its path, this is the same wherever the sources are built.
std::string digestOfFile(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  return file ? llvm::utohexstr(llvm::xxh3_64bits((*file)->getBuffer())) : path;
}

/// A definition that needs a label.
struct Entity : Definition {
  StringRef prefix;
  std::string label = {};
  /// Whether its body decides its layout, and so must be the same on both sides.
  bool hasCaptures = false;
};

/// A run of tokens on one line.
struct Stretch {
  /// Without attributes, and without the bodies of its entities.
  std::vector<StringRef> outline;
  /// The outermost entities, and where the head of each lies in the outline.
  struct Member {
    Entity *entity;
    size_t begin, end;
    /// The heads of the blocks on this line that it lies in, and its statement as far as its body.
    std::string context;
  };
  std::vector<Member> members;
};

class Source {
public:
  Source(const SourceTokens &tokens, LabelOptions options)
      : tokens_(tokens), options_(options), classes_(findClasses(tokens)) {
    for (const ClassDefinition &each : classes_)
      classBodies_.insert(each.body);
  }

  /// The names that one function gives to several classes.
  void addRepeatedNames(llvm::StringSet<> &names) const {
    std::set<std::pair<size_t, StringRef>> seen;
    for (const ClassDefinition &each : classes_)
      if (size_t function = functionAround(each); function != SourceTokens::none)
        if (!seen.emplace(function, each.name).second)
          names.insert(each.name);
  }

  void findEntities(const llvm::StringSet<> &repeated) {
    if (options_.withCaptures)
      for (const Definition &each : findCapturingLambdas(tokens_))
        entities_[each.start] = {each, lambdaLabelPrefix, {}, true};
    for (const LambdaDefinition &each : findLambdas(tokens_))
      entities_[each.start] = {each, each.isDevice ? extendedLambdaLabelPrefix : lambdaLabelPrefix};
    for (const ClassDefinition &each : classes_)
      if (!tokens_[each.start].isInSystemHeader &&
          (each.name.empty()
               ? mayHaveDeviceFunctions(each) && tokens_.at(each.start - 1) != "typedef"
               : repeated.contains(each.name) && functionAround(each) != SourceTokens::none))
        entities_[each.start] = {each, classLabelPrefix};

    // A header may be included more than once, so a line may have several runs.
    size_t end = 0;
    for (size_t start : llvm::make_first_range(entities_)) {
      if (start < end)
        continue;
      size_t begin = end = start;
      while (isOnOneLine(begin - 1, start))
        --begin;
      while (isOnOneLine(end, start))
        ++end;
      lines[{realPath(tokens_[start].file), tokens_[start].line}].emplace_back(begin, end);
    }
  }

  void chooseLabels() {
    llvm::StringMap<std::string> digests;
    for (const auto &[place, runs] : lines) {
      std::string &file = digests[place.first];
      if (file.empty())
        file = digestOfFile(place.first);
      unsigned number = 0;
      for (auto [begin, end] : runs)
        for (auto at = entities_.lower_bound(begin); at != entities_.lower_bound(end); ++at) {
          Entity &entity = at->second;
          std::string identity =
              (file + ":" + Twine(place.second) + ":" + Twine(number++) + textOf(entity)).str();
          entity.label = entity.prefix.str() + llvm::utohexstr(llvm::xxh3_64bits(identity));
        }
    }
  }

  Stretch read(size_t begin, size_t end) {
    Stretch stretch;
    std::vector<std::string> context(1);
    for (size_t index = begin; index < end && isOnOneLine(index, begin); ++index) {
      auto entity = entities_.find(index);
      size_t first = stretch.outline.size();
      size_t last = entity == entities_.end() ? index : entity->second.body;
      for (; index <= last; ++index)
        if (tokens_.at(index) == "__attribute__")
          index = tokens_.closing(index + 1);
        else
          stretch.outline.push_back(tokens_.at(index));
      --index;
      for (StringRef text : llvm::drop_begin(stretch.outline, first))
        context.back().append(text).push_back(' ');
      StringRef text = tokens_.at(index);
      if (entity != entities_.end()) {
        stretch.members.push_back(
            {&entity->second, first, stretch.outline.size(), llvm::join(context, "")});
        index = tokens_.closing(last);
      } else if (text == "{") {
        context.emplace_back();
      } else if (text == "}" || text == ";") {
        if (text == "}" && context.size() > 1)
          context.pop_back();
        context.back().clear();
      }
    }
    return stretch;
  }

  /// What follows an entity's opening brace, if that is on the line on which it starts.
  Stretch readBody(const Entity &entity) {
    return isOnOneLine(entity.body + 1, entity.start)
               ? read(entity.body + 1, tokens_.closing(entity.body))
               : Stretch();
  }

  std::string textOf(const Entity &entity) const {
    std::string text;
    for (size_t index = entity.start; index < tokens_.closing(entity.body); ++index)
      text.append(" ").append(tokens_.at(index));
    return text;
  }

  Insertions insertions() const {
    Insertions insertions;
    for (const Entity &entity : llvm::make_second_range(entities_))
      if (!entity.label.empty())
        insertions.emplace(tokens_.at(entity.body).end(), entity.prefix == classLabelPrefix
                                                              ? usedMember(entity.label)
                                                              : labelOfLambda(entity));
    return insertions;
  }

  /// The ranges of tokens of each line that has an entity.
  std::map<std::pair<std::string, unsigned>, std::vector<std::pair<size_t, size_t>>> lines;

private:
  static std::string usedMember(StringRef name) {
    return (" __attribute__((host, device, used)) static void " + name + "() {}").str();
  }

  enum class Expansion : uint8_t { None, InOrder, InAnyOrder };

  /// Whether a pack expansion may make several of the lambda, and each compiler then numbers them
  /// in the pack's order. Clang builds a right fold from its end.
  Expansion expansionOf(const Entity &lambda) const {
    Expansion expansion = Expansion::None;
    size_t end = tokens_.closing(lambda.body) + 1;
    while (!llvm::is_contained({"", ";"}, tokens_.at(end)))
      end = tokens_.closing(end) + 1;
    for (size_t index = tokens_.statementStart(lambda.start); index < end; ++index) {
      if (index == lambda.start)
        index = tokens_.closing(lambda.body);
      if (!tokens_.isSpelt(index, {".", ".", "."}))
        continue;
      if (options_.isForClang && !tokens_.isWord(index - 1) &&
          !llvm::is_contained({"(", ")", "]", "}"}, tokens_.at(index - 1)))
        return Expansion::InAnyOrder;
      expansion = Expansion::InOrder;
    }
    return expansion;
  }

  std::string labelOfLambda(const Entity &lambda) const {
    Expansion expansion = expansionOf(lambda);
    for (const Entity &outer : llvm::make_second_range(entities_))
      if (outer.body < lambda.start && lambda.start < tokens_.closing(outer.body))
        expansion = std::max(expansion, expansionOf(outer));
    StringRef member = expansion == Expansion::None      ? llvm::StringLiteral("here")
                       : expansion == Expansion::InOrder ? inOrderLabelName
                                                         : inAnyOrderLabelName;
    std::string text = " struct " + lambda.label + " {" + usedMember(member) + " };";
    // GCC makes a local class only once for all the lambdas of a pack, but a lambda for each.
    if (expansion == Expansion::InOrder && !options_.isForClang)
      text += " (void)[](" + lambda.label + " *) __attribute__((used)) {};";
    return text;
  }

  bool isOnOneLine(size_t index, size_t other) const {
    return index < tokens_.size() && tokens_[index].line == tokens_[other].line &&
           tokens_[index].file == tokens_[other].file;
  }

  /// The outermost brace around a class that is neither a namespace's nor a class's.
  size_t functionAround(const ClassDefinition &definition) const {
    size_t function = SourceTokens::none;
    for (size_t brace = tokens_[definition.start].brace; brace != SourceTokens::none;
         brace = tokens_[brace].brace) {
      size_t start = tokens_.statementStart(brace);
      if (!classBodies_.contains(brace) && tokens_.at(start) != "namespace" &&
          tokens_.at(start + 1) != "namespace" && !tokens_.at(brace - 1).starts_with("\""))
        function = brace;
    }
    return function;
  }

  bool mayHaveDeviceFunctions(const ClassDefinition &definition) const {
    for (size_t index = definition.body; index < tokens_.closing(definition.body); ++index)
      if (tokens_.isAttribute(index, "device"))
        return true;
    return definition.bases != definition.body;
  }

  const SourceTokens &tokens_;
  LabelOptions options_;
  std::vector<ClassDefinition> classes_;
  std::set<size_t> classBodies_;
  /// By their first token.
  std::map<size_t, Entity> entities_;
};

/// Copies the host's labels to the device's entities.
class Matcher {
public:
  Matcher(Source &host, Source &device) : host_(host), device_(device) {}

  void run() {
    for (const auto &[place, runs] : host_.lines)
      if (auto other = device_.lines.find(place);
          other != device_.lines.end() && other->second.size() == runs.size())
        for (auto [own, theirs] : llvm::zip(runs, other->second))
          match(host_.read(own.first, own.second), device_.read(theirs.first, theirs.second));
  }

private:
  void match(const Stretch &host, const Stretch &device) {
    std::map<Entity *, SmallVector<Entity *, 1>> claims;
    for (const Stretch::Member &member : host.members)
      claims[findTwin(member, host, device)].push_back(member.entity);
    for (auto &[twin, claimants] : claims)
      if (twin && claimants.size() == 1) {
        if ((twin->hasCaptures || claimants.front()->hasCaptures) &&
            device_.textOf(*twin) != host_.textOf(*claimants.front()))
          continue;
        twin->label = claimants.front()->label;
        match(host_.readBody(*claimants.front()), device_.readBody(*twin));
      }
  }

  /// A macro can make a line differ. Then an entity is known by a statement or a text that no other
  /// has, by all that comes before it, or by all that comes after it, unless these contradict one
  /// another.
  Entity *findTwin(const Stretch::Member &member, const Stretch &host,
                   const Stretch &device) const {
    ArrayRef<StringRef> own = host.outline, theirs = device.outline;
    Entity *byStart = nullptr, *byEnd = nullptr;
    for (const Stretch::Member &other : device.members) {
      if (own.take_front(member.end) == theirs.take_front(other.end))
        byStart = other.entity;
      // Statements end alike, so that alone does not tell one of several.
      if (own.drop_front(member.begin) == theirs.drop_front(other.begin) &&
          (member.context == other.context || host.members.size() + device.members.size() == 2))
        byEnd = other.entity;
    }
    if (byStart && byStart == byEnd)
      return byStart;

    using Feature = function_ref<std::string(const Source &, const Stretch::Member &)>;
    auto findOnly = [&](Feature feature) -> Entity * {
      std::string wanted = feature(host_, member);
      auto onlyIn = [&](const Stretch &stretch, const Source &source) {
        return llvm::find_singleton<Entity>(
            stretch.members, [&](const Stretch::Member &each, bool) {
              return feature(source, each) == wanted ? each.entity : nullptr;
            });
      };
      return onlyIn(host, host_) ? onlyIn(device, device_) : nullptr;
    };
    Entity *byStatement = findOnly([](auto &, auto &each) { return each.context; });
    Entity *byText = findOnly([](auto &source, auto &each) { return source.textOf(*each.entity); });
    if (byStatement && byText)
      return byStatement == byText ? byText : nullptr;
    if (byStatement)
      return !byStart || byStart == byStatement ? byStatement : nullptr;
    if (byText)
      return byText == byStart || byText == byEnd || (!byStart && !byEnd) ? byText : nullptr;
    return byStart && byEnd ? nullptr : byStart ? byStart : byEnd;
  }

  Source &host_, &device_;
};

} // namespace

Labels makeLabels(const SourceTokens &hostTokens, ArrayRef<const SourceTokens *> deviceTokens,
                  LabelOptions options) {
  Source host(hostTokens, options);
  std::vector<Source> devices;
  llvm::StringSet<> repeated;
  host.addRepeatedNames(repeated);
  for (const SourceTokens *tokens : deviceTokens)
    devices.emplace_back(*tokens, options).addRepeatedNames(repeated);

  host.findEntities(repeated);
  host.chooseLabels();
  Labels labels{host.insertions(), {}};
  for (Source &device : devices) {
    device.findEntities(repeated);
    Matcher(host, device).run();
    labels.devices.push_back(device.insertions());
  }
  return labels;
}

static bool startsWrapper(const SourceTokens &tokens, size_t index) {
  return tokens.at(index) == "__nv_dl_wrapper_t" || tokens.at(index) == "__nv_hdl_create_wrapper_t";
}

/// `__nv_dl_wrapper_t<__nv_dl_tag<...>, ...>(...)` is followed by the lambda that it stands for.
std::string labelWrapperTags(StringRef generated) {
  SourceTokens tokens(generated);
  Insertions insertions;
  for (size_t start = 0; start < tokens.size(); ++start) {
    // cudafe++ drops the attributes of a lambda.
    if (tokens.at(start).starts_with(lambdaLabelPrefix) && tokens.isSpelt(start + 1, {"*", ")"}))
      insertions.emplace(tokens.at(start + 2).end(), " __attribute__((used))");
    if (!startsWrapper(tokens, start))
      continue;
    size_t tag = 0, tagEnd = 0, index = start + 1;
    for (int angles = 0; index < tokens.size() && !startsWrapper(tokens, index); ++index) {
      StringRef text = tokens.at(index);
      if (text == ";" || (tagEnd && text == "["))
        break;
      if (!tag && text.starts_with("__nv_dl_") && text.ends_with("_tag"))
        tag = index;
      if (tag && !tagEnd) {
        angles += (text == "<") - (text == ">" && tokens.at(index - 1) != "-");
        tagEnd = text == ">" && angles == 0 ? index : 0;
        index = tokens.closing(index);
      }
    }
    // A `__device__` lambda has an empty body first.
    size_t body = tokens.bodyFrom(index);
    StringRef label = tokens.at(body + (tokens.at(body + 1) == "}" ? 4 : 2));
    if (tokens.at(index) != "[" || !label.starts_with(extendedLambdaLabelPrefix))
      continue;
    insertions.emplace(tokens.at(tag).begin(), "typename ::__ptxopt_tagged<");
    insertions.emplace(
        tokens.at(tagEnd).end(),
        (", 0x" + label.substr(extendedLambdaLabelPrefix.size()) + "UL>::type").str());
  }
  if (insertions.empty())
    return generated.str();
  return tokens.edited(
      insertions,
      "template <class T, unsigned long> struct __ptxopt_tag"
      " { __attribute__((used)) static void here() {} };\n"
      "template <class T, void (*)()> struct __ptxopt_using { typedef T type; };\n"
      "template <class T, unsigned long L> struct __ptxopt_tagged"
      " { typedef typename __ptxopt_using<T, &__ptxopt_tag<T, L>::here>::type type; };\n");
}

} // namespace ptxopt
