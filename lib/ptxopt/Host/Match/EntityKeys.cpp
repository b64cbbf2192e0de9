#include "ptxopt/Host/Match/EntityKeys.h"

#include "ptxopt/Host/Source/Labels.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace ptxopt {

static uint64_t digestOf(NamePart::Kind kind, StringRef text, ArrayRef<uint64_t> parts) {
  std::string bytes = (Twine(kind) + " " + Twine(parts.size()) + " " + text).str();
  bytes.append(reinterpret_cast<const char *>(parts.data()), parts.size() * sizeof(uint64_t));
  // DenseMap reserves the highest keys.
  return llvm::xxh3_64bits(bytes) >> 1;
}

/// Whether it is a type that has only a number.
static bool isNameless(const NamePart &part) {
  const NamePart &last = part.isScoped() ? *part.parts.back() : part;
  return last.kind == NamePart::Closure || last.kind == NamePart::Unnamed;
}

/// On the host an extended lambda has a wrapper type, such as
/// `__nv_dl_wrapper_t<__nv_dl_tag<int (*)(), &main, 1>, int>`. Null for any other type.
static const NamePart *tagOfWrapper(const NamePart &part) {
  if (part.kind != NamePart::Instance ||
      (!part.isNamed("__nv_dl_wrapper_t") && !part.isNamed("__nv_hdl_wrapper_t")))
    return nullptr;
  for (const NamePart *argument : part.parts)
    if (argument->kind == NamePart::Instance && argument->parts.size() > 3 &&
        (argument->isNamed("__nv_dl_tag") || argument->isNamed("__nv_dl_trailing_return_tag")))
      return argument;
  return nullptr;
}

/// The wrapper's second argument says whether the lambda converts to a function pointer. It is then
/// empty on both sides.
static bool hasPointerOnHost(const NamePart &wrapper) {
  return wrapper.isNamed("__nv_hdl_wrapper_t") &&
         !(wrapper.parts.size() > 2 && wrapper.parts[2]->text.ends_with(" 1"));
}

/// A label stands for a definition, of which there is an instance for each of these.
static void forEachArgumentOfScopes(const NamePart &part,
                                    function_ref<void(const NamePart &)> visit) {
  if (const NamePart *tag = tagOfWrapper(part)) {
    const NamePart &address = *tag->parts[2];
    return forEachArgumentOfScopes(address.kind == NamePart::Other && !address.parts.empty()
                                       ? *address.parts.front()
                                       : address,
                                   visit);
  }
  if (part.isScoped() || part.kind == NamePart::Function || part.kind == NamePart::Instance)
    forEachArgumentOfScopes(*part.parts.front(), visit);
  if (part.kind == NamePart::Instance)
    for (const NamePart *argument : llvm::drop_begin(part.parts))
      visit(*argument);
}

/// For the parts of one name.
class EntityKeys::Digester {
public:
  struct Key {
    uint64_t digest = 0;
    bool isProven = true;
    /// The wrapper of a `__host__ __device__` lambda is larger than its closure.
    bool hasOtherSize = false;

    std::string text() const { return isProven ? "#" + llvm::utohexstr(digest) : ""; }
  };

  explicit Digester(const EntityKeys &keys, bool needsSameLayout = true)
      : keys_(keys), needsSameLayout_(needsSameLayout) {}

  /// As this side spells it. A wrapper type counts as its tag.
  uint64_t identityOf(const NamePart &part) {
    if (auto known = identities_.find(&part); known != identities_.end())
      return known->second;
    const NamePart *tag = tagOfWrapper(part);
    uint64_t identity = tag ? identityOf(*tag) : identityWith(part, part.text);
    return identities_[&part] = identity;
  }

  uint64_t identityWith(const NamePart &part, StringRef text) {
    SmallVector<uint64_t> parts;
    for (const NamePart *each : part.parts)
      parts.push_back(identityOf(*each));
    return digestOf(part.kind, text, parts);
  }

  Key keyOf(const NamePart &part) {
    if (auto known = known_.find(&part); known != known_.end())
      return known->second;
    Key key = compute(part);
    return known_[&part] = key;
  }

private:
  Key compute(const NamePart &part) {
    Key key;
    SmallVector<uint64_t> digests;
    auto add = [&](const NamePart &each) {
      Key own = keyOf(each);
      digests.push_back(own.digest);
      key.isProven &= own.isProven;
      key.hasOtherSize |= own.hasOtherSize;
    };

    bool isWrapper = tagOfWrapper(part), isNumbered = isWrapper || isNameless(part);
    auto label = isNumbered || part.kind == NamePart::Local ? keys_.labels_.find(identityOf(part))
                                                            : keys_.labels_.end();
    if (label != keys_.labels_.end()) {
      forEachArgumentOfScopes(part, add);
      auto rank = keys_.ranks_.find(label->first);
      bool hasSiblings = rank != keys_.ranks_.end();
      return {
          digestOf(NamePart::Closure, label->second + (hasSiblings ? rank->second : ""), digests),
          key.isProven && !(hasSiblings && rank->second.empty()),
          isWrapper && hasPointerOnHost(part)};
    }
    if (isNumbered)
      key.isProven = keys_.trustsNumbers_ && part.baseName().kind == NamePart::Unnamed;
    else if (part.kind == NamePart::Local && !keys_.trustsNumbers_)
      key.isProven = part.text.empty() && !keys_.repeated_.contains(identityOf(part));

    const NamePart *scope = part.scope();
    if (needsSameLayout_ && part.kind == NamePart::Function && scope && keyOf(*scope).hasOtherSize)
      key.isProven = false;
    // A lambda has no overloads, and each compiler has its own name for the function that it
    // converts to.
    bool isOfLambda =
        scope && keys_.labels_.lookup(identityOf(*scope)).starts_with(lambdaLabelPrefix);
    bool isInvoker =
        isOfLambda && part.isScoped() && (part.isNamed("_FUN") || part.isNamed("__invoke"));
    bool isCut = isInvoker || (isOfLambda && part.kind == NamePart::Function);
    for (const NamePart *each : ArrayRef(part.parts).take_front(isCut ? 1 : part.parts.size()))
      add(*each);
    key.digest = digestOf(part.kind, part.text, digests);
    return key;
  }

  const EntityKeys &keys_;
  bool needsSameLayout_;
  llvm::DenseMap<const NamePart *, uint64_t> identities_;
  llvm::DenseMap<const NamePart *, Key> known_;
};

EntityKeys::EntityKeys(ArrayRef<StringRef> names, bool trustsNumbers)
    : trustsNumbers_(trustsNumbers) {
  Siblings siblings;
  for (StringRef name : names) {
    // Only a label, and a name that starts in a function, is worth reading.
    StringRef bare = withoutStaticPrefix(name);
    if (!bare.contains("__ptxopt_") && !bare.starts_with("_ZZ") && !bare.starts_with("_ZTVZ"))
      continue;
    MangledName mangled(name);
    const NamePart *part = mangled.root();
    if (part && part->kind == NamePart::Function)
      addLabel(*part, siblings);
    if (part && part->kind == NamePart::Vtable)
      part = part->parts.front();
    for (; part; part = part->scope())
      if (part->kind == NamePart::Local && !part->text.empty())
        repeated_.insert(Digester(*this).identityWith(*part, ""));
  }
  for (const auto &[lambdas, areInOrder] : llvm::make_second_range(siblings))
    if (lambdas.size() > 1)
      for (auto [rank, lambda] : llvm::enumerate(lambdas))
        ranks_[lambda.second] =
            areInOrder ? (" " + Twine(rank) + " of " + Twine(lambdas.size())).str() : "";
}

EntityKeys::Family &EntityKeys::addSibling(const NamePart &lambda, StringRef label,
                                           Siblings &siblings) const {
  Digester digester(*this);
  std::vector<uint64_t> arguments, numbers;
  forEachArgumentOfScopes(lambda, [&](const NamePart &argument) {
    arguments.push_back(digester.identityOf(argument));
  });
  const NamePart *outermost = &lambda;
  for (const NamePart *part = &lambda; part; part = part->scope()) {
    outermost = part;
    if (uint64_t number = 0; isNameless(*part))
      numbers.insert(numbers.begin(),
                     llvm::to_integer(part->baseName().text, number, 10) ? number + 1 : 0);
  }
  arguments.push_back(digester.identityOf(*outermost));
  Family &family = siblings[digestOf(NamePart::Closure, label, arguments)];
  family.lambdas.emplace(numbers, digester.identityOf(lambda));
  return family;
}

/// The label whose member this is, or to which this lambda takes a pointer. Otherwise empty.
static StringRef labelOfLambda(const NamePart &function) {
  const NamePart *label = function.scope();
  if (isNameless(*label) && function.isNamed("operator()") && function.parts.size() == 2 &&
      function.parts.back()->parts.size() == 1)
    label = function.parts.back()->parts.front();
  StringRef name = label->baseName().text;
  return name.starts_with(lambdaLabelPrefix) ? name : "";
}

void EntityKeys::addLabel(const NamePart &function, Siblings &siblings) {
  const NamePart *owner = function.scope();
  if (!owner)
    return;
  auto add = [&](const NamePart &entity, const Twine &label) {
    labels_[Digester(*this).identityOf(entity)] = label.str();
  };
  uint64_t number = 0;
  if (StringRef name = function.baseName().text; name.starts_with(classLabelPrefix)) {
    add(*owner, name);
  } else if (StringRef label = labelOfLambda(function); !label.empty()) {
    if (const NamePart *call = owner->scope(); call && call->scope()) {
      add(*call->scope(), label);
      if (isNameless(*owner) || name == inOrderLabelName || name == inAnyOrderLabelName)
        addSibling(*call->scope(), label, siblings).areInOrder = name != inAnyOrderLabelName;
    }
  } else if (owner->isNamed(tagLabelName) && owner->parts.size() == 3 &&
             llvm::to_integer(StringRef(owner->parts[2]->text).rsplit(' ').second, number, 10)) {
    add(*owner->parts[1], extendedLambdaLabelPrefix + llvm::utohexstr(number));
  }
}

std::string EntityKeys::of(const NamePart &part) const {
  return Digester(*this).keyOf(part).text();
}

std::string EntityKeys::ofAnyLayout(StringRef name) const {
  MangledName mangled(name);
  return mangled.root() ? Digester(*this, /*needsSameLayout=*/false).keyOf(*mangled.root()).text()
                        : "";
}

std::string EntityKeys::of(StringRef name) const {
  MangledName mangled(name);
  if (mangled.root())
    return of(*mangled.root());
  // What has C linkage, or cannot be read, is known only by its spelling.
  return "#" + llvm::utohexstr(llvm::xxh3_64bits(withoutStaticPrefix(name)));
}

EntityKeys EntityKeys::fromFirstRelease(StringRef name, StringRef key) {
  EntityKeys keys({}, /*trustsNumbers=*/true);
  llvm::SetVector<StringRef> labels;
  while (!(key = key.substr(key.find(lambdaLabelPrefix))).empty()) {
    StringRef label = key.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    labels.insert(label);
    key = key.drop_front(label.size());
  }
  MangledName mangled(name);
  if (labels.empty() || !mangled.root())
    return keys;

  Digester digester(keys);
  llvm::SetVector<uint64_t> lambdas;
  llvm::DenseSet<const NamePart *> seen;
  std::function<void(const NamePart &)> collect = [&](const NamePart &part) {
    if (!seen.insert(&part).second)
      return;
    if (isNameless(part) || tagOfWrapper(part)) {
      forEachArgumentOfScopes(part, collect);
      lambdas.insert(digester.identityOf(part));
      return;
    }
    for (const NamePart *each : part.parts)
      collect(*each);
  };
  collect(*mangled.root());
  // The key may begin with the labels of enclosing lambdas.
  for (auto [lambda, label] : llvm::zip(llvm::reverse(lambdas), llvm::reverse(labels)))
    keys.labels_[lambda] = label;
  return keys;
}

} // namespace ptxopt
