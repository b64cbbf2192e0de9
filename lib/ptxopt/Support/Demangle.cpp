#include "ptxopt/Support/Demangle.h"

#include "ptxopt/Support/MangledName.h"

#include "llvm/Demangle/Demangle.h"

#include <cstdlib>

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

/// Keeps `depth` levels of template arguments. The `<` of an operator opens none.
static std::string elideArguments(llvm::StringRef name, int depth) {
  std::string kept;
  int level = 0;
  for (size_t index = 0; index < name.size(); ++index) {
    char c = name[index];
    llvm::StringRef before = name.take_front(index);
    bool isOperator = before.rtrim("<>-=").ends_with("operator");
    level -= c == '>' && !isOperator && !before.ends_with("-") && level > 0;
    if (level <= depth)
      kept += c;
    if (c == '<' && !isOperator && level++ == depth)
      kept += "...";
  }
  return kept;
}

std::string ptxopt::shortName(StringRef name) {
  constexpr size_t longest = 120;
  std::string whole = sourceName(name), text = whole;
  for (int depth = 3; depth >= 0 && text.size() > longest; --depth)
    text = elideArguments(whole, depth);
  return text;
}

std::string ptxopt::sourceName(StringRef name) {
  MangledName mangled(name);
  return mangled.root() ? mangled.spell(*mangled.root()) : withoutStaticPrefix(name).str();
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

bool ptxopt::isLocalToUnit(StringRef name) {
  MangledName mangled(name);
  return mangled.isLocalToUnit() || (!mangled.root() && name.starts_with("_Z"));
}

std::optional<size_t> ptxopt::parameterCount(StringRef name) {
  MangledName mangled(name);
  const NamePart *function = mangled.root();
  if (function && function->kind == NamePart::Thunk)
    function = function->parts.front();
  if (!function || function->kind != NamePart::Function)
    return std::nullopt;
  return mangled.parameterCount(*function);
}

bool ptxopt::isConstructorOrDestructor(StringRef name) {
  if (name.size() > longestSafeName)
    return false;
  // The demangler points into the text.
  std::string text = name.str();
  llvm::ItaniumPartialDemangler demangler;
  return !demangler.partialDemangle(text.c_str()) && demangler.isCtorOrDtor();
}
