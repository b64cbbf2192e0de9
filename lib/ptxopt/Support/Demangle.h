#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>

namespace ptxopt {

/// The C++ spelling of a symbol's name, or the name itself if it is not mangled.
std::string demangle(StringRef name);

} // namespace ptxopt
