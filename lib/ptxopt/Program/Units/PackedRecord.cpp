#include "ptxopt/Program/Units/PackedRecord.h"

#include "ptxopt/Binary/Compression.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

Error RecordKind::damaged() const { return makeError(name + Twine(" is damaged")); }

Expected<std::string> packRecord(const RecordKind &kind, StringRef contents) {
  Expected<std::string> packed = compress(Compression::Zstd, contents);
  if (!packed)
    return packed.takeError();
  return bytesOf(RecordHeader{kind.magic, kind.version, packed->size(), contents.size()}).str() +
         *packed;
}

Expected<StringRef> firstRecord(const RecordKind &kind, StringRef bytes) {
  auto header = readRecord<RecordHeader>(bytes, 0, kind.name);
  if (!header)
    return header.takeError();
  if (header->magic != kind.magic)
    return kind.damaged();
  auto packed = readBytes(bytes, sizeof(RecordHeader), header->packedSize, kind.name);
  if (!packed)
    return packed.takeError();
  return bytes.take_front(sizeof(RecordHeader) + packed->size());
}

Expected<std::string> unpackRecord(const RecordKind &kind, StringRef bytes) {
  if (Error error = firstRecord(kind, bytes).moveInto(bytes))
    return error;
  auto header = recordAt<RecordHeader>(bytes, 0);
  if (header.version > kind.version)
    return makeError("it was compiled by a newer ptxopt");
  StringRef packed = bytes.drop_front(sizeof header);
  if (Error error = checkUncompressedSize(Compression::Zstd, packed, header.size))
    return error;
  std::string text(header.size, '\0');
  if (Error error = decompress(Compression::Zstd, packed, {text.data(), text.size()}))
    return error;
  return text;
}

} // namespace ptxopt
