#include "ptxopt/Host/Source/TypeOperators.h"

#include "ptxopt/Host/Source/Definitions.h"
#include "ptxopt/Support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptxopt {

/// The link replaces each call of a `__ptxopt_rtti_` function.
static constexpr llvm::StringLiteral prologueSource = R"(
namespace std { class type_info; }
struct __ptxopt_row { const void *vtable; long answer; const char *message; };
template <class = void> __attribute__((device,used,noinline))
void __ptxopt_rtti_stop(const char *message) { asm volatile("trap;" :: "l"(message) : "memory"); }
template <class From, class To> OPAQUE const __ptxopt_row *__ptxopt_rtti_pointer_cast() UNANSWERED
template <class From, class To> OPAQUE const __ptxopt_row *__ptxopt_rtti_reference_cast() UNANSWERED
template <class From> OPAQUE const __ptxopt_row *__ptxopt_rtti_dynamic_type() UNANSWERED
template <class Type> OPAQUE const __ptxopt_row *__ptxopt_rtti_static_type() UNANSWERED
template <class> OPAQUE const __ptxopt_row *__ptxopt_rtti_type_copies() UNANSWERED

template <class = void> INLINE long __ptxopt_answer(const __ptxopt_row *row, const void *vtable) {
  while (row->vtable && row->vtable != vtable) ++row;
  if (row->message) ::__ptxopt_rtti_stop<>(row->message);
  return row->answer;
}
template <class = void> INLINE const void *__ptxopt_vtable_of(const volatile void *object) {
  const void *vtable;
  __builtin_memcpy(&vtable, __builtin_assume_aligned((const void *)object, 8), 8);
  return vtable;
}

template <class T> struct __ptxopt_bare { typedef T type; };
template <class T> struct __ptxopt_bare<const volatile T> { typedef T type; };
template <class T> struct __ptxopt_plain : __ptxopt_bare<const volatile T> {};
template <class T> struct __ptxopt_plain<T &> : __ptxopt_plain<T> {};
template <class T> struct __ptxopt_plain<T &&> : __ptxopt_plain<T> {};
template <bool> struct __ptxopt_if {};

template <class Result> struct __ptxopt_cast;
template <class T> struct __ptxopt_cast<T *> {
  typedef typename __ptxopt_plain<T>::type To;
  template <class From> INLINE static T *of(From *object, __ptxopt_if<true>) { return (T *)object; }
  template <class From> INLINE static T *of(From *object, __ptxopt_if<false>) {
    if (!object) return nullptr;
    long distance = ::__ptxopt_answer(
        ::__ptxopt_rtti_pointer_cast<typename __ptxopt_plain<From>::type, To>(),
        ::__ptxopt_vtable_of(object));
    return distance == long(1UL << 63) ? nullptr : (T *)((char *)object + distance);
  }
  template <class From> INLINE static T *of(From *object) {
    return of(object, __ptxopt_if<__is_base_of(To, From)>());
  }
};
template <class T> struct __ptxopt_cast<T &> {
  typedef typename __ptxopt_plain<T>::type To;
  template <class From> INLINE static T &of(From &object, __ptxopt_if<true>) { return (T &)object; }
  template <class From> INLINE static T &of(From &object, __ptxopt_if<false>) {
    char *address = (char *)__builtin_addressof(object);
    return *(T *)(address + ::__ptxopt_answer(
        ::__ptxopt_rtti_reference_cast<typename __ptxopt_plain<From>::type, To>(),
        ::__ptxopt_vtable_of(address)));
  }
  template <class From> INLINE static T &of(From &object) {
    return of(object, __ptxopt_if<__is_base_of(To, From)>());
  }
};
template <class T> struct __ptxopt_cast<T &&> : __ptxopt_cast<T &> {};
template <class T> struct __ptxopt_cast<T *const> : __ptxopt_cast<T *> {};
template <class Result, class Operand> INLINE Result __ptxopt_dynamic_cast(Operand &&operand) {
  return static_cast<Result>(__ptxopt_cast<Result>::of(operand));
}

template <class Void = void> INLINE const void *__ptxopt_chosen_copy(const void *type) {
  for (const __ptxopt_row *row = ::__ptxopt_rtti_type_copies<Void>(); row && row->vtable; ++row)
    if (row->vtable == type) return (const void *)row->answer;
  return type;
}

template <class T> struct __ptxopt_is_dynamic { enum { value = false }; };
template <class T> struct __ptxopt_is_dynamic<T &> { enum { value = __is_polymorphic(T) }; };
template <class T> struct __ptxopt_is_dynamic<T &&> : __ptxopt_is_dynamic<T &> {};
template <class T> INLINE const std::type_info &__ptxopt_typeid() {
  return *(const std::type_info *)::__ptxopt_answer(
      ::__ptxopt_rtti_static_type<typename __ptxopt_plain<T>::type>(), nullptr);
}
template <class T> INLINE const std::type_info &__ptxopt_typeid(const T &object) {
  const void *address = (const void *)__builtin_addressof(object);
  asm("" : "+l"(address));
  if (!address) ::__ptxopt_rtti_stop<>("typeid is given a null pointer; test the pointer first");
  return *(const std::type_info *)::__ptxopt_answer(
      ::__ptxopt_rtti_dynamic_type<typename __ptxopt_plain<T>::type>(),
      ::__ptxopt_vtable_of(address));
}
)";

/// cicc reads no macros.
static std::string prologue() {
  std::string text =
      replaceAll(prologueSource, "INLINE", "__attribute__((host,device,always_inline)) inline");
  text = replaceAll(text, "OPAQUE", "__attribute__((device,noinline))");
  return replaceAll(text, "UNANSWERED",
                    R"({ const __ptxopt_row *table;)"
                    R"( asm volatile("trap; mov.u64 %0, 0;" : "=l"(table)); return table; })");
}

static constexpr std::array<StringRef, 2> operatorNames = {"dynamic_cast", "typeid"};

bool mayUseTypeOperators(StringRef source) {
  for (StringRef name : operatorNames)
    for (size_t at = 0; (at = source.find(name, at)) != StringRef::npos; at += name.size())
      if (size_t marker = source.take_front(at).rfind("\n# ");
          !source.substr(marker)
               .drop_while([](char c) { return c == '\n'; })
               .split('\n')
               .first.contains("/c++/"))
        return true;
  return false;
}

TypeOperators::TypeOperators(const SourceTokens &tokens, bool isConstexprOnDevice)
    : tokens_(tokens) {
  // A definition need not repeat the `__device__` of its declaration.
  llvm::StringSet<> declared;
  for (const Definition &function : findDeviceFunctions(tokens))
    if (tokens.at(function.body) == ";")
      declared.insert(function.name);
  auto isForDevice = [&](size_t end) {
    size_t start = tokens.statementStart(end);
    return isMarkedForDevice(tokens, end) ||
           (isConstexprOnDevice && tokens.holdsWord(start, end, {"constexpr"}) &&
            tokens.at(end) == "{") ||
           (tokens.at(end) == "{" && declared.contains(declaredName(tokens, start, end)));
  };
  for (size_t index = 0; index < tokens.size(); ++index)
    if (llvm::is_contained(operatorNames, tokens.at(index)) &&
        !tokens[index].file.contains("/c++/") &&
        (isForDevice(index) || anyScope(tokens, tokens[index].brace, isForDevice)))
      places_.push_back(index);
}

std::string TypeOperators::probe() const {
  Insertions insertions;
  for (auto [number, place] : llvm::enumerate(places_))
    if (tokens_.at(place) == "typeid" && tokens_.at(place + 2) != "*") {
      // The operand may span lines, so each of its tokens gets the number.
      size_t end = tokens_.closing(place + 1);
      insertions.emplace(tokens_.at(place + 1).end(), "decltype(");
      for (size_t index = place + 2; index <= end; ++index)
        if (index == place + 2 || tokens_[index].line != tokens_[index - 1].line)
          insertions.emplace(tokens_.at(index).begin(),
                             llvm::formatv("\n# {0} \"{1}\"\n", number + 1, probeFile));
      insertions.emplace(tokens_.at(end).end(), "\n# 1 \"ptxopt-rest\"\n)");
    }
  return insertions.empty() ? "" : tokens_.edited(insertions);
}

/// On one line, with no space in an operator of several characters.
static std::string copyOf(const SourceTokens &tokens, size_t start, size_t end) {
  std::string text;
  for (size_t index = start; index < end; ++index) {
    if (tokens.at(index - 1).end() != tokens.at(index).begin())
      text += ' ';
    text.append(tokens.at(index) == "dynamic_cast" ? " ::__ptxopt_" : "").append(tokens.at(index));
  }
  return text;
}

/// The device's body for a member of `std::type_info`, whose object lies in host memory. Empty for
/// the members that programs do not call.
static std::string bodyOfMember(const SourceTokens &tokens, size_t open) {
  if (tokens.at(open - 3) == "operator" && tokens.at(open - 1) == "=")
    return llvm::formatv(
        "return ::__ptxopt_chosen_copy<>(this) {0}= ::__ptxopt_chosen_copy<>(&{1});",
        tokens.at(open - 2), tokens.at(tokens.closing(open) - 1));
  if (!llvm::is_contained({"name", "before", "hash_code"}, tokens.at(open - 1)))
    return {};
  return llvm::formatv("::__ptxopt_rtti_stop<>(\"std::type_info::{0} works only on the host; "
                       "on the device, compare types with == or !=\"); return 0;",
                       tokens.at(open - 1));
}

static void editTypeInfo(const SourceTokens &tokens, Insertions &insertions) {
  auto edit = [&](size_t start, size_t end) {
    while (tokens.at(start + 1) == ":" || tokens.at(start) == "[")
      start = tokens.closing(start + (tokens.at(start) != "[")) + 1;
    size_t open = start;
    while (open < end && (tokens.at(open) != "(" || tokens.at(open - 1) == "__attribute__"))
      open = tokens.closing(open) + 1;
    std::string body = open < end ? bodyOfMember(tokens, open) : "";
    if (body.empty())
      return;
    insertions.emplace(tokens.at(start).begin(), "__attribute__((host,device)) ");
    if (tokens.at(end) == "{") {
      insertions.emplace(tokens.at(end).end(), body + " /*");
      insertions.emplace(tokens.at(tokens.closing(end)).begin(), "*/");
    }
  };
  for (const ClassDefinition &each : findClasses(tokens))
    if (each.name == "type_info" && tokens[each.start].isInSystemHeader)
      forEachMember(tokens, each, edit);
  for (size_t index = 0; index < tokens.size(); ++index)
    if (tokens[index].file.ends_with("/typeinfo") &&
        tokens.isSpelt(index, {"type_info", ":", ":"})) {
      size_t body = index;
      while (!llvm::is_contained({"", ";", "{"}, tokens.at(body)))
        ++body;
      edit(tokens.statementStart(index), body);
    }
}

Additions TypeOperators::replace(const std::set<unsigned> &typeLines) const {
  if (places_.empty())
    return {};
  Insertions insertions;
  bool hasTypeid = false;
  for (auto [number, place] : llvm::enumerate(places_)) {
    StringRef name = tokens_.at(place);
    if (name != "typeid") {
      insertions.emplace(name.begin(), " ::__ptxopt_");
      continue;
    }
    hasTypeid = true;
    size_t end = tokens_.closing(place + 1);
    if (typeLines.contains(number + 1)) {
      insertions.emplace(name.begin(), " ::__ptxopt_");
      insertions.emplace(name.end(), "<__typeof__");
      insertions.emplace(tokens_.at(end).end(), ">()");
      continue;
    }
    // The operand is evaluated only if it is an object of a polymorphic class.
    std::string type = "decltype(" + copyOf(tokens_, place + 1, end + 1) + ")";
    insertions.emplace(name.begin(), "(::__ptxopt_is_dynamic<" + type + ">::value ? ::__ptxopt_");
    insertions.emplace(name.end(), "(");
    insertions.emplace(tokens_.at(end).end(), ") : ::__ptxopt_typeid<" + type + ">())");
  }
  if (hasTypeid)
    editTypeInfo(tokens_, insertions);
  return {std::move(insertions), prologue()};
}

} // namespace ptxopt
