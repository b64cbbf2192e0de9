#include "ptxopt/Support/Bytes.h"

#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/MathExtras.h"

namespace ptxopt {

Expected<StringRef> readBytes(StringRef data, uint64_t offset, uint64_t size, const Twine &what) {
  if (!fitsWithin(offset, size, data.size()))
    return makeError("truncated or damaged: " + what + " needs " + Twine(size) +
                     " bytes at offset " + Twine(offset) + ", but the data ends at " +
                     Twine(data.size()));
  return data.substr(offset, size);
}

Expected<StringRef> readString(StringRef data, uint64_t offset, const Twine &what) {
  size_t end = data.find('\0', offset);
  if (end == StringRef::npos)
    return makeError("truncated or damaged: " + what + " runs past the end of its string table");
  return data.slice(offset, end);
}

void padTo(std::string &data, uint64_t alignment) {
  data.resize(llvm::alignTo(data.size(), alignment));
}

} // namespace ptxopt
