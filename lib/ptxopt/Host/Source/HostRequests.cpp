#include "ptxopt/Host/Source/HostRequests.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Host/Source/DeviceClasses.h"
#include "ptxopt/Pass/AnalysisManager.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/MangledName.h"
#include "ptxopt/Support/Text.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {

static constexpr llvm::StringLiteral requestFile = "ptxopt-requests";

/// A compiler emits a vtable only for a constructor. This takes the first that can be called: one
/// that moves or copies, or else one with the fewest arguments. Nothing ever calls it.
static constexpr llvm::StringLiteral templates = R"(
struct __ptxopt_room;
inline void *operator new(decltype(sizeof 0), __ptxopt_room *room) { return room; }
namespace {
template <class T> struct __ptxopt_wanted_type { static const void *const address; };
#ifdef __GXX_RTTI
template <class T> __attribute__((used)) const void *const __ptxopt_wanted_type<T>::address =
    &typeid(T);
#endif

struct __ptxopt_any { void *value; template <class T> operator T &() const { return *(T *)value; } };
template <class F> bool __ptxopt_hold(F *function) { asm volatile("" :: "r"(function)); return true; }
template <class T, int more = 8> struct __ptxopt_builder {
  template <class... A, class U = T>
  static auto with(int, __ptxopt_room *room, A *...a) -> decltype(::new (room) U(*a...), void()) {
    ::new (room) U(*a...);
  }
  template <class... A> static void with(long, __ptxopt_room *room, A *...a) {
    __ptxopt_builder<T, more - 1>::with(0, room, a..., (__ptxopt_any *)room);
  }
  template <class U>
  static auto from(int, __ptxopt_room *room, U *other)
      -> decltype(::new (room) U(static_cast<U &&>(*other)), void()) {
    ::new (room) U(static_cast<U &&>(*other));
  }
  static void from(long, __ptxopt_room *room, void *) { with(0, room); }
};
template <class T> struct __ptxopt_builder<T, -1> { static void with(...) {} };
template <class T> struct __ptxopt_wanted_vtable {
  static void __ptxopt_build(__ptxopt_room *room, T *other) {
    __ptxopt_builder<T>::from(0, room, other);
  }
  static const bool isKept;
};
template <class T> const bool __ptxopt_wanted_vtable<T>::isKept = __ptxopt_hold(&__ptxopt_build);

template <class F> struct __ptxopt_overload;
template <class... A> struct __ptxopt_overload<void(A...)> {
  template <class R> static constexpr auto of(R (*function)(A...)) -> R (*)(A...) { return function; }
};
}
)";

static std::string withoutUnnamedScopes(StringRef name) {
  return replaceAll(name, "(anonymous namespace)::", "");
}

/// Lambdas and local classes have no name outside their function.
static bool canBeNamed(StringRef name) {
  return !name.contains('\'') && !name.contains('{') && !name.contains(")::");
}

/// As in "::mesh::". Nothing if the class lies in anything but namespaces.
static std::optional<std::string> namespacesAround(const SourceTokens &tokens, size_t place) {
  std::string path;
  for (size_t brace = tokens[place].brace; brace != SourceTokens::none;
       brace = tokens[brace].brace) {
    size_t index = tokens.statementStart(brace);
    index += tokens.at(index) == "inline";
    if (tokens.at(index) != "namespace")
      return std::nullopt;
    std::string names;
    for (++index; index < brace && tokens.at(index) != "__attribute__"; ++index)
      names += tokens.at(index);
    path.insert(0, names.empty() ? names : names + "::");
  }
  return "::" + path;
}

HostRequests::HostRequests(const SourceTokens &host) {
  for (const ClassDefinition &each : findClasses(host))
    classNames_.emplace(each.name);
  for (const Definition &each : findDeviceFunctions(host))
    if (host.at(each.body) == "{" && !host[each.start].isInSystemHeader &&
        host.hasAttribute(host.statementStart(each.start), each.body, "host"))
      functionNames_.emplace(each.name);
  for (const ClassDefinition &each : findDeviceClasses(host))
    if (std::optional<std::string> path = namespacesAround(host, each.start);
        path && !host[each.start].isInSystemHeader &&
        host.statementStart(each.start) == each.start && host.at(each.start + 1) == each.name &&
        host.at(each.start + 3) != ":")
      requests_.emplace(typeRequestName, *path + each.name.str());
}

void HostRequests::addBuiltIn(const Module &module, const VirtualCalls &calls) {
  for (Variable *vtable : module.variables()) {
    MangledName name(vtable->name());
    if (!isVtable(*vtable) || !name.root() || name.root()->kind != NamePart::Vtable ||
        name.root()->parts.size() != 1)
      continue;
    bool isCalled = false, isShared = calls.called.contains(VirtualCalls::anyType.str());
    forEachFunctionAddress(*vtable, [&](Operand &, Function &function) {
      std::string slot = slotName(function.name());
      isCalled |= calls.called.contains(slot);
      isShared |= calls.shared.contains(slot);
    });
    std::string spelt = sourceName(vtable->name());
    if (isCalled)
      calledVtables_.insert(spelt);

    StringRef type = spelt;
    if (!type.consume_front("vtable for ") || !canBeNamed(withoutUnnamedScopes(type)) ||
        name.root()->parts.front()->kind == NamePart::Local ||
        !classNames_.contains(name.root()->parts.front()->baseName().text))
      continue;
    std::string argument = "::" + withoutUnnamedScopes(type);
    requests_.emplace(typeRequestName, argument);
    if (isCalled || isShared)
      requests_.emplace(vtableRequestName, argument);
  }
}

void HostRequests::addAddressTaken(Module &module) {
  AnalysisManager analyses;
  for (Function *function : analyses.get<CallGraph>(module).addressTaken()) {
    MangledName name(function->name());
    const NamePart *root = name.root();
    if (!root || root->kind != NamePart::Function ||
        !functionNames_.contains(root->baseName().text) ||
        (root->scope() && classNames_.contains(root->scope()->baseName().text)))
      continue;
    std::string spelt = withoutUnnamedScopes(name.spell(*root)),
                id = withoutUnnamedScopes(name.spell(*root->parts.front()));
    if (StringRef parameters = StringRef(spelt).rsplit(id).second;
        canBeNamed(spelt) && parameters.starts_with("("))
      requests_.emplace(functionRequestSection,
                        ("__ptxopt_overload<void" + parameters + ">::of(&::" + id + ")").str());
  }
}

std::string HostRequests::source() const {
  std::string text = "\n#if __cplusplus >= 201103L\n# 1 \"ptxopt-templates\" 3\n";
  if (!classNames_.contains("type_info"))
    text += "namespace std { class type_info { virtual ~type_info(); const char *name; }; }";
  text += llvm::formatv("{0}# 1 \"{1}\" 3\n", templates, requestFile);
  // An explicit instantiation may name a private class.
  for (auto [number, request] : llvm::enumerate(requests_))
    if (const auto &[kind, subject] = request; kind == functionRequestSection)
      text += llvm::formatv("static auto __ptxopt_function_{0} __attribute__((used, "
                            "section(\"{1}\"))) = {2};\n",
                            number, kind, subject);
    else
      text += llvm::formatv("namespace {{ template struct {0}< {1} >; }\n", kind, subject);
  return text + "#endif\n";
}

void HostRequests::giveUp(StringRef errors) {
  unsigned line = 0;
  if (!std::erase_if(requests_, [&](const auto &) {
        return errors.contains((requestFile + ":" + Twine(++line) + ":").str());
      }))
    requests_.clear();
}

HostRequests HostRequests::withoutCode() const {
  HostRequests types = *this;
  std::erase_if(types.requests_, [](const auto &each) { return each.first != typeRequestName; });
  return types;
}

Expected<bool>
HostRequests::dropCodeIf(function_ref<Expected<bool>(const HostRequests &)> isHarmful) {
  HostRequests kept = withoutCode();
  for (const auto &request : requests_) {
    HostRequests one = withoutCode();
    if (!one.requests_.insert(request).second)
      continue;
    Expected<bool> harms = isHarmful(one);
    if (!harms)
      return harms.takeError();
    if (!*harms)
      kept.requests_.insert(request);
  }
  std::swap(requests_, kept.requests_);
  return requests_.size() != kept.requests_.size();
}

} // namespace ptxopt
