#include "ptxopt/Support/MangledName.h"

#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/ItaniumDemangle.h"
#include "llvm/Support/Allocator.h"

#include <deque>

namespace ptxopt {

namespace {

namespace itanium = llvm::itanium_demangle;
using itanium::Node;

struct NodeArena {
  llvm::BumpPtrAllocator memory;

  template <class T, class... Arguments> T *makeNode(Arguments &&...arguments) {
    return new (memory.Allocate<T>()) T(std::forward<Arguments>(arguments)...);
  }
  void *allocateNodeArray(size_t size) {
    return static_cast<void *>(memory.Allocate<Node *>(size));
  }
};

/// LLVM's parser, which also notes what that drops. Each `parse` function replaces one of its own.
class Parser : public itanium::AbstractManglingParser<Parser, NodeArena> {
  using Base = AbstractManglingParser;

public:
  Parser(StringRef name, bool hasTypesAsScopes)
      : Base(name.begin(), name.end()), hasTypesAsScopes_(hasTypesAsScopes) {}

  bool isLocalToUnit = false;
  /// For each name that lies directly in a function.
  llvm::DenseMap<const Node *, StringRef> discriminators;
  /// How each reference to a template parameter is written.
  llvm::DenseMap<const Node *, StringRef> parameters;
  SmallVector<ThunkAdjustment, 2> adjustments;
  StringRef thunkTarget;

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  Node *parseUnqualifiedName(NameState *state, Node *scope, itanium::ModuleName *module) {
    Local *local = std::exchange(pending_, nullptr);
    if (local)
      scope = local->function;
    else if (auto internal = internalScopes_.find(scope); internal != internalScopes_.end())
      scope = internal->second;
    StringRef word = rest().drop_while(llvm::isDigit);
    bool isInternalScope = llvm::isDigit(look()) && word.starts_with("_INTERNAL_");
    isLocalToUnit |= look() == 'L' || isInternalScope ||
                     (llvm::isDigit(look()) && word.starts_with("_GLOBAL__N"));

    Node *name = Base::parseUnqualifiedName(state, scope, module);
    if (name && isInternalScope)
      internalScopes_[name] = scope;
    if (local)
      local->name = name;
    return name;
  }

  /// LLVM hangs all that follows a function on it at once. Here the function is the scope of the
  /// first name, so that a local class is one node wherever it appears.
  Node *parseLocalName(NameState *state) {
    pending_ = nullptr;
    Local local{consumeIf('Z') ? parseEncoding() : nullptr};
    if (!local.function || !consumeIf('E'))
      return nullptr;
    SaveTemplateParams saved(this);
    Node *entity = nullptr;
    const char *defaultArgument = First;
    if (consumeIf('s')) {
      entity = make<itanium::NestedName>(local.function, make<itanium::NameType>("string literal"));
    } else {
      if (consumeIf('d') && (parseNumber(true), !consumeIf('_')))
        return nullptr;
      pending_ = &local;
      StringRef number = since(defaultArgument);
      entity = parseName(state);
      pending_ = nullptr;
      discriminators[local.name] = number;
    }
    const char *start = First;
    First = itanium::parse_discriminator(First, Last);
    if (First != start)
      discriminators[local.name] = since(start);
    return entity;
  }

  Node *parseSubstitution() {
    pending_ = nullptr;
    return Base::parseSubstitution();
  }

  /// A back reference may repeat a parameter in another template, where it means another argument.
  /// So it is printed as LLVM resolves it, but compared as it is written.
  Node *parseTemplateParam() {
    const char *start = First;
    Node *argument = Base::parseTemplateParam();
    if (!argument && !since(start).ends_with("_"))
      return nullptr;
    auto *reference = ASTAllocator.makeNode<itanium::ForwardTemplateReference>(0);
    reference->Ref = argument ? argument : make<itanium::NameType>("auto");
    parameters[reference] = since(start);
    return reference;
  }

  /// GCC writes the scope of `trait<T>::value` as a type, with no end mark.
  Node *parseUnresolvedName(bool isGlobal) {
    if (!hasTypesAsScopes_ || !consumeIf("sr"))
      return Base::parseUnresolvedName(isGlobal);
    Node *scope = parseType();
    Node *name = scope ? parseBaseUnresolvedName() : nullptr;
    return name ? make<itanium::QualifiedName>(scope, name) : nullptr;
  }

  Node *parseSpecialName() {
    const char *start = First;
    if (consumeIf("Tc") ? readAdjustment() && readAdjustment() : consumeIf('T') && readAdjustment())
      thunkTarget = rest();
    First = start;
    return Base::parseSpecialName();
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

private:
  struct Local {
    Node *function;
    Node *name = nullptr;
  };

  StringRef rest() const { return {First, numLeft()}; }
  StringRef since(const char *start) const { return {start, size_t(First - start)}; }

  bool readOffset(int64_t &offset) {
    bool isNegative = consumeIf('n');
    if (!llvm::to_integer(StringRef(parseNumber()), offset, 10) || !consumeIf('_'))
      return false;
    offset = isNegative ? -offset : offset;
    return true;
  }

  bool readAdjustment() {
    bool isVirtual = consumeIf('v');
    if (!isVirtual && !consumeIf('h'))
      return false;
    ThunkAdjustment &adjustment = adjustments.emplace_back();
    return readOffset(adjustment.bytes) &&
           (!isVirtual || readOffset(adjustment.vtableOffset.emplace()));
  }

  bool hasTypesAsScopes_;
  Local *pending_ = nullptr;
  /// What each of nvcc's scopes lies in.
  llvm::DenseMap<const Node *, Node *> internalScopes_;
};

} // namespace

class MangledName::Reader {
public:
  explicit Reader(StringRef name) {
    StringRef mangled = withoutStaticPrefix(name);
    hasStaticPrefix = mangled.size() != name.size();
    if (!mangled.starts_with("_Z") || mangled.size() > longestSafeName)
      return;
    // The linker tells apart file-local symbols of one name with a suffix such as `$1`.
    StringRef stem = mangled.rtrim("0123456789");
    if (!parse(mangled) && stem.ends_with("$"))
      parse(stem.rtrim('$'));
  }

  std::optional<Parser> parser;
  const NamePart *root = nullptr;
  llvm::DenseMap<const NamePart *, const Node *> nodes;
  bool hasStaticPrefix, hasNamelessType = false;

private:
  bool parse(StringRef mangled) {
    for (bool hasTypesAsScopes : {false, true})
      if (const Node *node = parser.emplace(mangled, hasTypesAsScopes).parse()) {
        root = convert(node);
        return true;
      }
    return false;
  }

  const NamePart *convert(const Node *node) {
    if (node->getKind() == Node::KAbiTagAttr)
      return convert(static_cast<const itanium::AbiTagAttr *>(node)->Base);
    if (node->getKind() == Node::KTemplateParamQualifiedArg)
      return convert(
          static_cast<itanium::TemplateParamQualifiedArg *>(const_cast<Node *>(node))->getArg());
    if (const NamePart *known = converted_.lookup(node))
      return known;
    NamePart &part = parts_.emplace_back(NamePart::Other);
    converted_[node] = &part;
    nodes[&part] = node;
    node->visit([&](const auto *typed) { fill(part, *typed); });
    return &part;
  }

  void add(NamePart &part, const Node *node) {
    if (node)
      part.parts.push_back(convert(node));
    else
      part.text += " -";
  }
  void add(NamePart &part, itanium::NodeArray nodes) {
    for (const Node *node : nodes)
      add(part, node);
  }
  static void add(NamePart &part, std::string_view text) { part.text.append(" ").append(text); }
  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  static void add(NamePart &part, T number) {
    add(part, std::to_string(int64_t(number)));
  }

  template <class T> void fill(NamePart &part, const T &node) {
    part.text = std::to_string(node.getKind());
    node.match([&](const auto &...fields) { (add(part, fields), ...); });
  }

  void fill(NamePart &part, const itanium::NameType &node) {
    StringRef name = node.getName();
    // Clang and GCC give these to types that no other unit can name.
    bool isNameless = name.starts_with("$_") || name.starts_with("._");
    hasNamelessType |= isNameless;
    part = {isNameless ? NamePart::Unnamed : NamePart::Word, name.str()};
  }
  void fill(NamePart &part, const itanium::NestedName &node) {
    auto local = parser->discriminators.find(&node);
    part = local == parser->discriminators.end() ? NamePart{NamePart::Member}
                                                 : NamePart{NamePart::Local, local->second.str()};
    part.parts = {convert(node.Qual), convert(node.Name)};
  }
  void fill(NamePart &part, const itanium::QualifiedName &node) {
    part.kind = NamePart::Member;
    node.match([&](auto *scope, auto *name) { part.parts = {convert(scope), convert(name)}; });
  }
  void fill(NamePart &part, const itanium::NameWithTemplateArgs &node) {
    part.kind = NamePart::Instance;
    add(part, node.Name);
    add(part, static_cast<itanium::TemplateArgs *>(node.TemplateArgs)->getParams());
  }
  void fill(NamePart &part, const itanium::FunctionEncoding &node) {
    part.kind = NamePart::Function;
    add(part, node.getName());
    add(part, node.getParams());
    add(part, node.getCVQuals());
    add(part, node.getRefQual());
  }
  void fill(NamePart &part, const itanium::ClosureTypeName &node) {
    part.kind = NamePart::Closure;
    node.match([&](auto, auto, itanium::NodeArray parameters, auto, std::string_view count) {
      add(part, parameters);
      part.text = count;
    });
  }
  static void fill(NamePart &part, const itanium::UnnamedTypeName &node) {
    node.match([&](std::string_view count) { part = {NamePart::Unnamed, std::string(count)}; });
  }
  static void fill(NamePart &part, const itanium::CtorDtorName &node) {
    node.match([&](auto, bool isDestructor, int variant) {
      part = {isDestructor ? NamePart::Destructor : NamePart::Other, std::to_string(variant)};
    });
  }
  void fill(NamePart &part, const itanium::ForwardTemplateReference &node) {
    part.text = parser->parameters.lookup(&node);
  }
  void fill(NamePart &part, const itanium::CtorVtableSpecialName &node) {
    part.kind = NamePart::Vtable;
    node.match([&](auto *base, auto *derived) { part.parts = {convert(base), convert(derived)}; });
  }
  void fill(NamePart &part, const itanium::SpecialName &node) {
    node.match([&](std::string_view what, const Node *subject) {
      part = {what == "vtable for "         ? NamePart::Vtable
              : what.ends_with("thunk to ") ? NamePart::Thunk
                                            : NamePart::Other,
              std::string(what),
              {convert(subject)}};
    });
    for (const ThunkAdjustment &adjustment : parser->adjustments) {
      add(part, adjustment.bytes);
      add(part, adjustment.vtableOffset.value_or(0));
    }
  }

  std::deque<NamePart> parts_;
  llvm::DenseMap<const Node *, const NamePart *> converted_;
};

const NamePart *NamePart::scope() const {
  if (kind == Function || kind == Instance)
    return parts.front()->scope();
  return isScoped() ? parts.front() : nullptr;
}

const NamePart &NamePart::baseName() const {
  if (kind == Function || kind == Instance)
    return parts.front()->baseName();
  return isScoped() ? parts.back()->baseName() : *this;
}

MangledName::MangledName(StringRef name) : reader_(std::make_unique<Reader>(name)) {}
MangledName::~MangledName() = default;

const NamePart *MangledName::root() const { return reader_->root; }

std::string MangledName::spell(const NamePart &part) const {
  itanium::OutputBuffer buffer;
  reader_->nodes.lookup(&part)->print(buffer);
  std::string text(static_cast<std::string_view>(buffer));
  std::free(buffer.getBuffer());
  return text;
}

size_t MangledName::parameterCount(const NamePart &function) const {
  size_t count = 0;
  for (const NamePart *parameter : llvm::drop_begin(function.parts)) {
    // A pack tells its size only while it is printed.
    const Node *node = reader_->nodes.lookup(parameter);
    itanium::OutputBuffer buffer;
    if (node->getKind() == Node::KParameterPackExpansion)
      static_cast<const itanium::ParameterPackExpansion *>(node)->getChild()->print(buffer);
    std::free(buffer.getBuffer());
    count +=
        buffer.CurrentPackMax == std::numeric_limits<unsigned>::max() ? 1 : buffer.CurrentPackMax;
  }
  return count;
}

bool MangledName::isLocalToUnit() const {
  return reader_->hasStaticPrefix || reader_->hasNamelessType ||
         (reader_->parser && reader_->parser->isLocalToUnit);
}

ArrayRef<ThunkAdjustment> MangledName::adjustments() const { return reader_->parser->adjustments; }

std::string MangledName::thunkTarget() const { return ("_Z" + reader_->parser->thunkTarget).str(); }

std::string NamePart::path() const {
  std::string text = baseName().text;
  for (const NamePart *outer = scope(); outer; outer = outer->scope())
    if (StringRef word = outer->baseName().text; !word.starts_with("("))
      text.insert(0, (word + "::").str());
  return text;
}

std::string plainName(StringRef symbol) {
  MangledName name(symbol);
  return name.root() ? name.root()->baseName().text : symbol.str();
}

} // namespace ptxopt
