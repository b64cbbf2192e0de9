#pragma once

#include "ptxopt/Support/LLVM.h"

#include <optional>
#include <string>

namespace ptxopt {

/// The demangler recurses once for each level of nesting in a name, so longer ones are not read.
inline constexpr size_t longestSafeName = 16384;

/// The C++ spelling of a symbol's name, or the name itself if it is not mangled.
std::string demangle(StringRef name);

/// The same as the user wrote it, without what nvcc adds to a file-local name.
std::string sourceName(StringRef name);

/// The same for a message: the deepest template arguments of a long name become `...`.
std::string shortName(StringRef name);

/// With -rdc, a file-local symbol is named __nv_static_<length>_<file's id>_<name>.
StringRef withoutStaticPrefix(StringRef name);

/// Whether another unit may have the same name for something else: it involves internal linkage,
/// an unnamed namespace or nvcc's _INTERNAL_ namespace anywhere, template arguments and enclosing
/// functions included. True also of a mangled name that cannot be read.
bool isLocalToUnit(StringRef name);

/// How many parameters a function's mangled name declares, not counting `this`.
std::optional<size_t> parameterCount(StringRef name);

bool isConstructorOrDestructor(StringRef name);

} // namespace ptxopt
