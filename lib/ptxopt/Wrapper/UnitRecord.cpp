#include "ptxopt/Wrapper/UnitRecord.h"

#include "ptxopt/Binary/Compression.h"
#include "ptxopt/Driver/Assemble.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"
#include "ptxopt/Wrapper/HostSource.h"
#include "ptxopt/Wrapper/Packing.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {

namespace {

struct RecordHeader {
  static constexpr uint32_t currentMagic = 0x55585450; // "PTXU"
  static constexpr uint32_t currentVersion = 1;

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
  std::vector<std::string> packedImages;
  packedImages.reserve(images.size());
  for (const Image &image : images)
    packedImages.push_back(packStrings(
        {image.isPtx ? "ptx" : "cubin", image.architecture, std::to_string(image.source)}));
  std::string text = packStrings({id, name, packStrings(passFlags), packStrings(ptxasOptions),
                                  packStrings(ptx), packStrings(packedImages), packStrings(keptPtx),
                                  hostFacts, placeholders, deviceTypes});
  Expected<std::string> packed = compress(Compression::Zstd, text);
  if (!packed)
    return packed.takeError();
  RecordHeader header{.packedSize = packed->size(), .size = text.size()};
  return assemblyStatement(".pushsection " + sectionName.str() + ", \"\", %progbits\n" +
                           assemblyBytes(bytesOf(header).str() + *packed) + ".popsection\n");
}

static std::optional<UnitRecord> unpackRecord(StringRef text) {
  std::vector<std::string> fields = unpackStrings(text);
  if (fields.size() < 9)
    return std::nullopt;
  UnitRecord record{fields[0],
                    fields[1],
                    unpackStrings(fields[2]),
                    unpackStrings(fields[3]),
                    unpackStrings(fields[4]),
                    {},
                    unpackStrings(fields[6]),
                    fields[7],
                    fields[8],
                    fields.size() > 9 ? fields[9] : ""};
  for (const std::string &packed : unpackStrings(fields[5])) {
    std::vector<std::string> image = unpackStrings(packed);
    size_t source = 0;
    if (image.size() < 3 || !llvm::to_integer(image[2], source) || source >= record.ptx.size())
      return std::nullopt;
    record.images.push_back({image[0] == "ptx", image[1], source});
  }
  if (!record.keptPtx.empty() && record.keptPtx.size() != record.ptx.size())
    return std::nullopt;
  return record;
}

static Expected<UnitRecord> readOne(StringRef &bytes) {
  auto header = readRecord<RecordHeader>(bytes, 0, "a unit's record");
  if (!header)
    return header.takeError();
  if (header->magic != RecordHeader::currentMagic)
    return makeError("a unit's record is damaged");
  if (header->version != RecordHeader::currentVersion)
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
  if (std::optional<UnitRecord> record = unpackRecord(text))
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
