#include "ptxopt/Support/Demangle.h"

#include "llvm/Demangle/Demangle.h"

#include <cstdlib>
#include <cxxabi.h>
#include <memory>

/// The demangler recurses once for each level of nesting in the name.
static constexpr size_t longestSafeName = 16384;

using OwnedText = std::unique_ptr<char, void (*)(void *)>;

std::string ptxopt::demangle(StringRef name) {
  if (!name.starts_with("_Z") || name.size() > longestSafeName)
    return name.str();
  char *demangled = llvm::itaniumDemangle(name);
  // The linker tells apart file-local symbols of one name with a suffix such as `$1`.
  if (StringRef stem = name.rtrim("0123456789"); !demangled && stem.ends_with("$"))
    demangled = llvm::itaniumDemangle(stem.rtrim('$'));
  if (!demangled)
    return name.str();
  std::string result = demangled;
  std::free(demangled);
  return result;
}

std::string ptxopt::qualifiedName(StringRef name) {
  std::string mangled = name.str();
  llvm::ItaniumPartialDemangler demangler;
  if (name.size() > longestSafeName || demangler.partialDemangle(mangled.c_str()))
    return {};
  OwnedText text(demangler.getFunctionName(nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

std::string ptxopt::instanceWithoutResult(StringRef name) {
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

llvm::StringRef ptxopt::withoutStaticPrefix(StringRef name) {
  StringRef rest = name;
  size_t length = 0;
  if (!rest.consume_front("__nv_static_") || rest.consumeInteger(10, length) ||
      length >= rest.size())
    return name;
  rest = rest.drop_front(length + 1);
  return rest.consume_front("_") ? rest : name;
}

std::optional<size_t> ptxopt::parameterCount(StringRef name) {
  std::string text = demangle(withoutStaticPrefix(name));
  size_t commas = 0;
  int depth = 0;
  // The parameters are the last parentheses, unless the function returns a function pointer.
  size_t end = text.rfind(')');
  for (size_t at = end; at != std::string::npos; --at) {
    depth += StringRef(")>]}").contains(text[at]) - StringRef("(<[{").contains(text[at]);
    commas += depth == 1 && text[at] == ',';
    if (depth == 0)
      return text[at] != '(' || at == 0 || text[at - 1] == ')'
                 ? std::nullopt
                 : std::optional(at + 1 == end ? 0 : commas + 1);
  }
  return std::nullopt;
}

std::string ptxopt::withoutInternalScopes(std::string name) {
  for (size_t start = 0; (start = name.find("_INTERNAL_", start)) != std::string::npos;) {
    size_t end = name.find("::", start);
    if (end == std::string::npos)
      break;
    name.erase(start, end + 2 - start);
  }
  return name;
}
