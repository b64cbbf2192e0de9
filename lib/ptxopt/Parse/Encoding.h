#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt::parse {

/// The text of a file as UTF-8, without a byte order mark or trailing NULs.
Expected<std::unique_ptr<llvm::MemoryBuffer>> decodeText(std::unique_ptr<llvm::MemoryBuffer> file);

} // namespace ptxopt::parse
