#include "ptxopt/Binary/Compression.h"

#include "ptxopt/Support/Diagnostics.h"

#include <lz4.h>
#include <zstd.h>

namespace ptxopt {

/// The most that LZ4's interface takes, a little under 2 GiB.
static constexpr uint64_t maxSize = LZ4_MAX_INPUT_SIZE;
/// The best that the formats can do.
static constexpr uint64_t maxLz4Ratio = 255;
static constexpr uint64_t maxZstdRatio = 32768;

StringRef spelling(Compression method) {
  switch (method) {
  case Compression::None:
    return "none";
  case Compression::Lz4:
    return "lz4";
  case Compression::Zstd:
    return "zstd";
  }
  llvm_unreachable("unknown compression");
}

Error checkUncompressedSize(Compression method, StringRef packed, uint64_t size) {
  uint64_t ratio = method == Compression::Lz4 ? maxLz4Ratio : maxZstdRatio;
  if (size <= maxSize && packed.size() <= maxSize && size <= packed.size() * ratio)
    return Error::success();
  return makeError("damaged: absurd uncompressed size of " + Twine(size) + " bytes for " +
                   Twine(packed.size()) + " bytes of " + spelling(method) + " data");
}

Error decompress(Compression method, StringRef packed, MutableArrayRef<char> output) {
  auto failure = [&](const Twine &cause) {
    return makeError("damaged: cannot decompress " + spelling(method) +
                     " data to its uncompressed size of " + Twine(output.size()) +
                     " bytes: " + cause);
  };
  size_t size = packed.size();
  if (method == Compression::Zstd) {
    size = ZSTD_decompress(output.data(), output.size(), packed.data(), packed.size());
    if (ZSTD_isError(size))
      return failure(ZSTD_getErrorName(size));
  } else if (method == Compression::Lz4) {
    int result = LZ4_decompress_safe(packed.data(), output.data(), packed.size(), output.size());
    if (result < 0)
      return failure("it is corrupt or longer");
    size = result;
  } else if (size == output.size()) {
    llvm::copy(packed, output.begin());
  }
  if (size != output.size())
    return failure("it holds " + Twine(size));
  return Error::success();
}

Expected<std::string> compress(Compression method, StringRef data) {
  if (method == Compression::None)
    return data.str();
  if (data.size() > maxSize)
    return makeError(Twine(data.size()) + " bytes are too many for a compressed entry");
  std::string packed;
  if (method == Compression::Lz4) {
    packed.resize(LZ4_compressBound(data.size()));
    packed.resize(LZ4_compress_default(data.data(), packed.data(), data.size(), packed.size()));
    return packed;
  }
  packed.resize(ZSTD_compressBound(data.size()));
  size_t size =
      ZSTD_compress(packed.data(), packed.size(), data.data(), data.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size))
    return makeError(Twine("cannot compress with zstd: ") + ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

} // namespace ptxopt
