#pragma once

#include "ptxopt/Support/LLVM.h"

#include <optional>
#include <string>

namespace ptxopt {

/// The C++ spelling of a symbol's name, or the name itself if it is not mangled.
std::string demangle(StringRef name);

/// With -rdc, a file-local symbol is named __nv_static_<length>_<file's id>_<name>.
StringRef withoutStaticPrefix(StringRef name);

/// nvcc puts a `static` function in a namespace named _INTERNAL_<file's id>.
std::string withoutInternalScopes(std::string name);

/// How many parameters a function's mangled name declares, not counting `this`.
std::optional<size_t> parameterCount(StringRef name);

} // namespace ptxopt
