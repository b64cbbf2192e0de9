#pragma once

#include "ptxopt/Support/LLVM.h"

#include <optional>
#include <string>

namespace ptxopt {

/// The C++ spelling of a symbol's name, or the name itself if it is not mangled.
std::string demangle(StringRef name);

/// A function's name with its scopes and template arguments, but no result and no parameters. Empty
/// for any other name.
std::string qualifiedName(StringRef name);

/// As in "f<int>(int)", for an instance of a function template, whose result each compiler may
/// spell in its own way. Empty for any other name.
std::string instanceWithoutResult(StringRef name);

/// With -rdc, a file-local symbol is named __nv_static_<length>_<file's id>_<name>.
StringRef withoutStaticPrefix(StringRef name);

/// nvcc puts a `static` function in a namespace named _INTERNAL_<file's id>.
std::string withoutInternalScopes(std::string name);

/// How many parameters a function's mangled name declares, not counting `this`.
std::optional<size_t> parameterCount(StringRef name);

} // namespace ptxopt
