#include "ptxopt/Parse/Encoding.h"

#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/ConvertUTF.h"

namespace ptxopt::parse {
namespace {

/// Part of another buffer, which it keeps alive.
class Slice : public llvm::MemoryBuffer {
public:
  Slice(std::unique_ptr<llvm::MemoryBuffer> whole, StringRef part) : whole_(std::move(whole)) {
    init(part.begin(), part.end(), /*RequiresNullTerminator=*/false);
  }

  StringRef getBufferIdentifier() const override { return whole_->getBufferIdentifier(); }
  BufferKind getBufferKind() const override { return whole_->getBufferKind(); }

private:
  std::unique_ptr<llvm::MemoryBuffer> whole_;
};

} // namespace

Expected<std::unique_ptr<llvm::MemoryBuffer>> decodeText(std::unique_ptr<llvm::MemoryBuffer> file) {
  ArrayRef<char> bytes(file->getBufferStart(), file->getBufferSize());
  if (llvm::hasUTF16ByteOrderMark(bytes)) {
    std::string utf8;
    if (!llvm::convertUTF16ToUTF8String(bytes, utf8))
      return makeError({file->getBufferIdentifier().str()},
                       "the file starts like UTF-16 text, but is not valid UTF-16");
    file = llvm::MemoryBuffer::getMemBufferCopy(utf8, file->getBufferIdentifier());
  }
  StringRef text = file->getBuffer().rtrim(StringRef("\0\r\n", 3));
  text.consume_front("\xEF\xBB\xBF");
  return std::make_unique<Slice>(std::move(file), text);
}

} // namespace ptxopt::parse
