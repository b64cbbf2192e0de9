#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {

/// The content of a file, or of standard input for "-".
Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(StringRef path);

} // namespace ptxopt
