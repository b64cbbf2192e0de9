// Names for virtual functions that the source's tokens and both compilers agree on.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>

namespace ptxopt {

/// Goes before a function's name, in that of the stop that stands for it until its library is
/// linked.
inline constexpr llvm::StringLiteral importPrefix = "__ptxopt_import_";

/// All operators have one name, and so have all destructors.
inline constexpr llvm::StringLiteral anyOperator = "operator", anyDestructor = "~";

/// The plain name of the function that a vtable's slot leads to, from the mangled name in it.
std::string slotName(StringRef symbol);

} // namespace ptxopt
