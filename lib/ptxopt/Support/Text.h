// Operations on strings that LLVM lacks.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>

namespace ptxopt {

std::string replaceAll(StringRef text, StringRef from, StringRef to);

/// JSON must be UTF-8, which paths and the names in a file need not be.
std::string validUtf8(StringRef text);

} // namespace ptxopt
