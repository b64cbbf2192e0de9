// Text in Graphviz's language.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>

namespace ptxopt {

/// A quoted label that shows `text` as it is. Lines that end in a newline are set flush left.
/// llvm::DOT::EscapeString would let `\l` and `&amp;` in a name through.
std::string dotLabel(StringRef text);

} // namespace ptxopt
