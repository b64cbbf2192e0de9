#include "ptxopt/Program/Units/UnitRecord.h"

#include "ptxopt/Binary/Compression.h"
#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Host/Emit/HostSource.h"
#include "ptxopt/Program/Units/RecordFields.h"
#include "ptxopt/Program/Units/RecordVersion1.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

namespace {

struct RecordHeader {
  static constexpr uint32_t currentMagic = 0x55585450; // "PTXU"
  static constexpr uint32_t currentVersion = 2;

  uint32_t magic = currentMagic;
  uint32_t version = currentVersion;
  uint64_t packedSize = 0;
  uint64_t size = 0;
};

} // namespace

bool UnitRecord::isRelocatable() const { return ptxopt::isRelocatable(ptxasOptions); }

std::optional<size_t> UnitRecord::sourceFor(StringRef architecture) const {
  std::optional<Architecture> wanted = Architecture::parse(architecture), best;
  std::optional<size_t> source;
  for (const Image &image : images) {
    if (!image.isPtx && image.architecture == architecture)
      return image.source;
    std::optional<Architecture> offered = Architecture::parse(image.architecture);
    bool suits = wanted && offered && offered->canAssembleFor(*wanted);
    if (suits && (!best || *best < *offered || (best == offered && image.isPtx))) {
      best = offered;
      source = image.source;
    }
  }
  return source;
}

Expected<std::string> UnitRecord::embeddingSource() const {
  std::string text = packFields(*this);
  Expected<std::string> packed = compress(Compression::Zstd, text);
  if (!packed)
    return packed.takeError();
  RecordHeader header{.packedSize = packed->size(), .size = text.size()};
  return assemblyStatement(".pushsection " + sectionName.str() + ", \"\", %progbits\n" +
                           assemblyBytes(bytesOf(header).str() + *packed) + ".popsection\n");
}

/// Whether each index in the record is within its list.
static bool isSound(const UnitRecord &record) {
  auto isSoundVtable = [&](const HostVtable &vtable) {
    return llvm::all_of(vtable.words,
                        [&](const HostVtable::Word &word) {
                          return !word.function || *word.function < record.host->functions.size();
                        }) &&
           llvm::all_of(vtable.devicePoints,
                        [&](size_t point) { return point >= 2 && point <= vtable.words.size(); });
  };
  if (record.host && (!llvm::all_of(record.host->vtables, isSoundVtable) ||
                      !llvm::all_of(record.host->deviceVtables, isSoundVtable)))
    return false;
  if (!record.keptPtx.empty() && (!record.host || record.keptPtx.size() != record.ptx.size()))
    return false;
  return llvm::all_of(record.images, [&](const UnitRecord::Image &image) {
    return image.source < record.ptx.size();
  });
}

static Expected<UnitRecord> readOne(StringRef &bytes) {
  auto header = readRecord<RecordHeader>(bytes, 0, "a unit's record");
  if (!header)
    return header.takeError();
  if (header->magic != RecordHeader::currentMagic)
    return makeError("a unit's record is damaged");
  if (header->version > RecordHeader::currentVersion)
    return makeError("it was compiled by a newer ptxopt");
  auto packed = readBytes(bytes, sizeof(RecordHeader), header->packedSize, "a unit's record");
  if (!packed)
    return packed.takeError();
  if (Error error = checkUncompressedSize(Compression::Zstd, *packed, header->size))
    return error;
  std::string text(header->size, '\0');
  if (Error error = decompress(Compression::Zstd, *packed, {text.data(), text.size()}))
    return error;
  bytes = bytes.drop_front(sizeof(RecordHeader) + packed->size());
  std::optional<UnitRecord> record =
      header->version == 1 ? unpackVersion1(text) : unpackFields<UnitRecord>(text);
  if (record && isSound(*record))
    return std::move(*record);
  return makeError("a unit's record is damaged");
}

Expected<std::vector<UnitRecord>> UnitRecord::readAll(const ElfFile &file, StringRef name) {
  std::vector<UnitRecord> records;
  const ElfSection *section = file.findSection(sectionName);
  for (StringRef bytes = section ? section->contents : ""; !(bytes = bytes.ltrim('\0')).empty();)
    if (Error error = readOne(bytes).moveInto(records.emplace_back()))
      return makeError(Location{name.str()}, toString(std::move(error)));
  return records;
}

} // namespace ptxopt
