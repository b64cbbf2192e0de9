#include "ptxopt/Wrapper/FunctionKeys.h"

#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Text.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Wrapper/SourceEdits.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include "llvm/Demangle/Demangle.h"

#include <cxxabi.h>

namespace ptxopt {

using OwnedText = std::unique_ptr<char, void (*)(void *)>;

std::string qualifiedName(StringRef name) {
  std::string mangled = name.str();
  llvm::ItaniumPartialDemangler demangler;
  if (name.size() > longestSafeName || demangler.partialDemangle(mangled.c_str()))
    return {};
  OwnedText text(demangler.getFunctionName(nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

std::string instanceWithoutResult(StringRef name) {
  if (!name.starts_with("_Z") || name.size() > longestSafeName)
    return {};
  // LLVM's demangler cannot read what GCC makes of `std::trait<T>::value`.
  OwnedText owned(abi::__cxa_demangle(name.str().c_str(), nullptr, nullptr, nullptr), std::free);
  StringRef text = owned ? owned.get() : "";
  // From the right come the parameters, the template arguments, the name and a space.
  bool hasArguments = false;
  int depth = 0;
  for (size_t at = text.rfind(')'); at != StringRef::npos; --at) {
    if (depth == 0 && text[at] == ' ')
      return hasArguments ? text.substr(at + 1).str() : "";
    hasArguments |= depth == 0 && text[at] == '>';
    depth += StringRef(")>]}").contains(text[at]) - StringRef("(<[{").contains(text[at]);
  }
  return {};
}

std::string withoutInternalScopes(std::string name) {
  for (size_t start = 0; (start = name.find("_INTERNAL_", start)) != std::string::npos;) {
    size_t end = name.find("::", start);
    if (end == std::string::npos)
      break;
    name.erase(start, end + 2 - start);
  }
  return name;
}

/// Where the last name of a closure starts, as GCC, nvcc or Clang gives it.
static size_t findLastClosure(StringRef text) {
  size_t numbered = text.rfind("'lambda"), unnamed = text.rfind("$_");
  return numbered == StringRef::npos || (unnamed != StringRef::npos && unnamed > numbered)
             ? unnamed
             : numbered;
}

/// A template has one lambda for each instance. Other scopes add nothing, and may differ.
static std::string closureKey(StringRef scope, StringRef label) {
  return ((scope.contains('<') ? scope : "") + label).str();
}

/// Takes `NAME<A, B>` off the front of `text`, and returns the arguments.
static SmallVector<StringRef> consumeTemplateId(StringRef &text) {
  SmallVector<StringRef> arguments;
  size_t start = text.find('<') + 1;
  for (size_t index = start, depth = 1; index < text.size(); ++index) {
    depth += StringRef("<(").contains(text[index]) - StringRef(">)").contains(text[index]);
    if (depth == 0 || (depth == 1 && text[index] == ','))
      arguments.push_back(text.slice(std::exchange(start, index + 1), index).trim());
    if (depth == 0) {
      text = text.drop_front(start);
      return arguments;
    }
  }
  text = {};
  return {};
}

namespace {

/// On the host an extended lambda has a wrapper type, such as
/// `__nv_dl_wrapper_t<__nv_dl_tag<int (*)(), &main, 1u>, int>`.
struct WrapperType {
  StringRef function;
  /// The function's name with no scope and no arguments, and the lambda's number in it.
  std::pair<std::string, std::string> place;

  /// Takes one off the front of `text`.
  static std::optional<WrapperType> consume(StringRef &text) {
    for (StringRef argument : consumeTemplateId(text)) {
      SmallVector<StringRef> tag;
      if (argument.starts_with("__nv_dl_"))
        tag = consumeTemplateId(argument);
      if (tag.size() < 3)
        continue;
      StringRef function = tag[1].ltrim("(& "),
                name = function.substr(0, function.find_first_of("<()"));
      name = name.rtrim();
      return WrapperType{
          function,
          {name.substr(name.find_last_of(": *&") + 1).str(), tag.back().rtrim('u').str()}};
    }
    return std::nullopt;
  }
};

} // namespace

static size_t findWrapperType(StringRef text) {
  for (size_t at = 0; (at = text.find("__nv_", at)) != StringRef::npos; ++at)
    for (StringRef name :
         {"__nv_dl_wrapper_t<", "__nv_hdl_wrapper_t<", "__nv_hdl_create_wrapper_t<"})
      if (text.substr(at).starts_with(name))
        return at;
  return StringRef::npos;
}

FunctionKeys::FunctionKeys(ArrayRef<StringRef> names, StringRef hostSource) {
  // The lambda's body follows the expression that makes its wrapper.
  for (StringRef rest = hostSource; !(rest = rest.substr(findWrapperType(rest))).empty();) {
    std::optional<WrapperType> wrapper = WrapperType::consume(rest);
    if (!wrapper)
      continue;
    StringRef body = rest.substr(0, findWrapperType(rest));
    StringRef label = body.substr(body.find(extendedLambdaLabelPrefix)).split(' ').first;
    if (auto [entry, isNew] = extended_.try_emplace(wrapper->place, label); !isNew)
      entry->second.clear();
  }

  for (StringRef name : names) {
    if (!name.contains(lambdaLabelPrefix) || !name.ends_with("4hereEv"))
      continue;
    // SCOPE::'lambda'(int)::operator()(int) const::LABEL::here()
    std::string text = sourceName(name);
    auto [call, label] = StringRef(text).rsplit("::").first.rsplit("::");
    StringRef closure = call.rsplit("::operator()").first;
    size_t start = findLastClosure(closure);
    if (start == StringRef::npos)
      continue;
    closures_.emplace_back(closure, closureKey(closure.take_front(start), label));
  }
  llvm::stable_sort(closures_, [](auto &a, auto &b) { return a.first.size() > b.first.size(); });
}

std::string FunctionKeys::withoutWrapperTypes(std::string name) const {
  // This kind is larger than its closure, so a class that holds one may have another layout.
  if (StringRef(name).contains("__nv_hdl_wrapper_t<") && StringRef(name).contains(">::"))
    return name;
  for (size_t start = 0; (start = findWrapperType(name)) != StringRef::npos;) {
    StringRef rest = StringRef(name).substr(start);
    std::optional<WrapperType> wrapper = WrapperType::consume(rest);
    auto label = wrapper ? extended_.find(wrapper->place) : extended_.end();
    if (label == extended_.end() || label->second.empty())
      break;
    name = name.substr(0, start) + closureKey((wrapper->function + "::").str(), label->second) +
           rest.str();
  }
  return name;
}

/// The compilers spell its result differently, and the label's name has that of the call operator.
std::string FunctionKeys::ofGenericLambda(StringRef name) const {
  std::string text = replaceAll(withoutInternalScopes(qualifiedName(withoutStaticPrefix(name))),
                                "::__invoke<", "::_FUN<");
  auto [closure, arguments] = StringRef(text).rsplit("::_FUN<");
  for (const auto &[known, label] : closures_)
    if (StringRef result = known; !arguments.empty() && result.consume_back(closure) &&
                                  (result.empty() || StringRef(" *&").contains(result.back())))
      return (label + "::_FUN<" + arguments).str();
  return {};
}

std::string FunctionKeys::of(StringRef name) const {
  if (name.contains("4_FUNI") || name.contains("8__invokeI"))
    if (std::string key = ofGenericLambda(name); !key.empty())
      return key;
  std::string key = withoutWrapperTypes(sourceName(name));
  if (findLastClosure(key) != StringRef::npos) {
    for (const auto &[closure, label] : closures_)
      key = replaceAll(key, closure, label);
    key = replaceAll(key, "::__invoke(", "::_FUN(");
  }
  // The variants of a destructor read the same.
  if (StringRef(key).contains('~'))
    key += name.take_back(4);
  return findLastClosure(key) == StringRef::npos ? key : "";
}

} // namespace ptxopt
