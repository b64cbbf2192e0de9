#include "ptxopt/Support/Demangle.h"

#include "llvm/Demangle/Demangle.h"

#include <cstdlib>

std::string ptxopt::demangle(StringRef name) {
  // The demangler recurses once for each level of nesting in the name.
  constexpr size_t longestSafeName = 16384;
  if (!name.starts_with("_Z") || name.size() > longestSafeName)
    return name.str();
  char *demangled = llvm::itaniumDemangle(name);
  if (!demangled)
    return name.str();
  std::string result = demangled;
  std::free(demangled);
  return result;
}
