// Pieces of the C++ that the wrapper has the host compiler compile.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <string>

namespace ptxopt {

/// `text` as a string literal of C or of the assembler.
std::string stringLiteral(StringRef text);

/// Assembler directives that give these bytes.
std::string assemblyBytes(StringRef bytes);
/// A top-level `__asm__` statement with these lines.
std::string assemblyStatement(StringRef lines);

Error appendToFile(StringRef path, StringRef text);

} // namespace ptxopt
