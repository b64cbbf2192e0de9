// The two ways in which a fat binary's entries are compressed.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <string>

namespace ptxopt {

/// LZ4 is one block with no frame. zstd is one standard frame.
enum class Compression { None, Lz4, Zstd };

StringRef spelling(Compression method);

/// Fails if `packed` cannot hold `size` bytes. Quick, so that nothing is allocated for a lie.
Error checkUncompressedSize(Compression method, StringRef packed, uint64_t size);

/// Fails unless the data fills `output` exactly.
Error decompress(Compression method, StringRef packed, MutableArrayRef<char> output);

Expected<std::string> compress(Compression method, StringRef data);

} // namespace ptxopt
