#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ptxopt {
namespace {

static_assert(sizeof(FatbinEntryHeader) == 64);

constexpr uint16_t entryVersion = 0x0101;
constexpr uint64_t entryAlignment = 8;
constexpr unsigned firstMercuryArchitecture = 100;

enum Flag : uint64_t {
  Is64Bit = 0x1,
  Debug = 0x2,
  HostLinux = 0x10,
  Lz4 = 0x2000,
  Zstd = 0x8000,
  AcceleratorTarget = 0x100000,
  FamilyTarget = 0x200000,
  HasMercury = 0x1000000,
};

struct OptionsRecord {
  uint32_t offset;
  uint32_t size;
};

bool isUnderstood(EntryKind kind) { return kind == EntryKind::Ptx || kind == EntryKind::Cubin; }

Compression compressionOf(uint64_t flags) {
  return flags & Zstd ? Compression::Zstd : flags & Lz4 ? Compression::Lz4 : Compression::None;
}

FatbinEntryHeader newHeader(EntryKind kind, StringRef architecture, Compression compression) {
  FatbinEntryHeader header = {};
  header.kind = kind;
  header.version = entryVersion;
  architecture.consume_front("sm_");
  architecture.consumeInteger(10, header.smNumber);
  header.flags = Is64Bit | HostLinux;
  if (architecture == "a")
    header.flags |= AcceleratorTarget;
  if (architecture == "f")
    header.flags |= FamilyTarget;
  if (compression != Compression::None)
    header.flags |= compression == Compression::Lz4 ? Lz4 : Zstd;
  return header;
}

/// Appends an options record of `size` bytes, and `data`, to the bytes of a header.
void appendOptions(FatbinEntryHeader &header, std::string &bytes, StringRef data, size_t size) {
  header.optionsOffset = bytes.size();
  bytes += bytesOf(OptionsRecord{static_cast<uint32_t>(bytes.size() + sizeof(OptionsRecord)),
                                 static_cast<uint32_t>(size)});
  bytes += data;
  padTo(bytes, entryAlignment);
}

/// A cubin with Mercury code has a copy of its .nv.compat as its options, one byte late.
void appendCompatibility(FatbinEntryHeader &header, std::string &bytes, const ElfFile &cubin) {
  if (const ElfSection *section = cubin.findSection(".nv.compat"))
    appendOptions(header, bytes, '\0' + section->contents.str(), section->contents.size());
}

/// Completes an entry, of which `bytes` has the whole header but for the fixed part.
Expected<std::string> finishEntry(FatbinEntryHeader header, std::string bytes, StringRef contents) {
  std::string text;
  if (header.kind == EntryKind::Ptx)
    contents = text = contents.rtrim('\0').str() + '\0';
  Compression compression = compressionOf(header.flags);
  Expected<std::string> payload = compress(compression, contents);
  if (!payload)
    return payload.takeError();
  if (compression != Compression::None) {
    header.compressedSize = payload->size();
    header.uncompressedSize = contents.size();
  }
  padTo(*payload, entryAlignment);
  header.headerSize = bytes.size();
  header.payloadSize = payload->size();
  writeRecord(bytes, 0, header);
  return bytes + *payload;
}

} // namespace

std::string spelling(EntryKind kind) {
  switch (kind) {
  case EntryKind::Ptx:
    return "ptx";
  case EntryKind::Cubin:
    return "cubin";
  case EntryKind::LtoIr:
    return "lto";
  default:
    return "kind" + std::to_string(static_cast<unsigned>(kind));
  }
}

Expected<FatbinEntry> FatbinEntry::parse(StringRef data, uint64_t offset, const Twine &name) {
  FatbinEntry entry;
  FatbinEntryHeader &header = entry.header_;
  if (Error error =
          readRecord<FatbinEntryHeader>(data, offset, "the header of " + name).moveInto(header))
    return error;
  if (header.headerSize < sizeof header)
    return makeError("damaged: " + name + " has a header size of " + Twine(header.headerSize));
  if (Error error =
          readBytes(data, offset + header.headerSize, header.payloadSize, "the payload of " + name)
              .moveInto(entry.payload_))
    return error;
  entry.bytes_ = data.substr(offset, header.headerSize + header.payloadSize);
  if (!isUnderstood(header.kind) && header.kind != EntryKind::LtoIr)
    return entry;

  StringRef head = entry.bytes_.take_front(header.headerSize);
  if (Error error = readBytes(head, header.identifierOffset, header.identifierSize,
                              "the identifier of " + name)
                        .moveInto(entry.identifier_))
    return error;
  if (header.optionsOffset) {
    auto record = readRecord<OptionsRecord>(head, header.optionsOffset, "the options of " + name);
    if (!record)
      return record.takeError();
    if (Error error = readBytes(head, record->offset, record->size, "the options of " + name)
                          .moveInto(entry.options_))
      return error;
  }

  if (entry.compression() == Compression::None || !isUnderstood(header.kind))
    return entry;
  if (Error error =
          readBytes(entry.payload_, 0, header.compressedSize, "the compressed data of " + name)
              .moveInto(entry.payload_))
    return error;
  if (Error error =
          checkUncompressedSize(entry.compression(), entry.payload_, header.uncompressedSize))
    return makeError(toString(std::move(error)) + " in " + name);
  return entry;
}

Expected<std::string> FatbinEntry::createPtx(StringRef text, StringRef architecture,
                                             unsigned majorVersion, unsigned minorVersion,
                                             StringRef ptxasOptions, Compression compression) {
  FatbinEntryHeader header = newHeader(EntryKind::Ptx, architecture, compression);
  header.majorVersion = majorVersion;
  header.minorVersion = minorVersion;
  std::string bytes(sizeof header, '\0');
  // The record must be there even if it is empty.
  appendOptions(header, bytes, ptxasOptions.str() + '\0', ptxasOptions.size());
  return finishEntry(header, std::move(bytes), text);
}

Expected<std::string> FatbinEntry::createCubin(StringRef cubin, StringRef architecture,
                                               Compression compression) {
  Expected<ElfFile> file = ElfFile::parse(cubin);
  if (!file)
    return file.takeError();
  FatbinEntryHeader header = newHeader(EntryKind::Cubin, architecture, compression);
  header.majorVersion = 1;
  header.minorVersion = file->header().e_ident[elf::EI_ABIVERSION];
  std::string bytes(sizeof header, '\0');
  if (header.smNumber >= firstMercuryArchitecture) {
    header.flags |= HasMercury;
    appendCompatibility(header, bytes, *file);
  }
  return finishEntry(header, std::move(bytes), cubin);
}

std::string FatbinEntry::architecture() const {
  const char *suffix = header_.flags & AcceleratorTarget ? "a"
                       : header_.flags & FamilyTarget    ? "f"
                                                         : "";
  return "sm_" + std::to_string(header_.smNumber) + suffix;
}

Compression FatbinEntry::compression() const { return compressionOf(header_.flags); }

uint64_t FatbinEntry::size() const {
  return compression() == Compression::None ? payload_.size() : header_.uncompressedSize;
}

bool FatbinEntry::isDebug() const { return header_.flags & Debug; }

Expected<std::unique_ptr<llvm::MemoryBuffer>> FatbinEntry::contents(const Twine &name) const {
  assert(isUnderstood(kind()) && "the payload's format is unknown");
  if (compression() == Compression::None && header_.compressedSize)
    return makeError("the entry is compressed in a way that ptxopt does not know");
  if (compression() == Compression::None && kind() == EntryKind::Cubin)
    return llvm::MemoryBuffer::getMemBuffer(payload_, name.str(), /*RequiresNullTerminator=*/false);
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(size(), name);
  if (!buffer)
    return makeError("out of memory for an uncompressed size of " + Twine(size()) + " bytes");
  if (Error error = decompress(compression(), payload_, buffer->getBuffer()))
    return error;
  return buffer;
}

Expected<std::string> FatbinEntry::withCubin(StringRef cubin) const {
  FatbinEntryHeader header = header_;
  std::string bytes = bytes_.take_front(header.headerSize).str();
  Expected<ElfFile> file = ElfFile::parse(cubin);
  if (!file)
    return file.takeError();
  header.minorVersion = file->header().e_ident[elf::EI_ABIVERSION];
  uint64_t recordEnd = header.optionsOffset + sizeof(OptionsRecord) + options_.size() + 1;
  bool endsWithCompatibility = options_.starts_with(StringRef("\0", 1)) &&
                               header.optionsOffset >= sizeof header &&
                               header.identifierOffset < header.optionsOffset &&
                               llvm::alignTo(recordEnd, entryAlignment) == bytes.size();
  if (endsWithCompatibility) {
    bytes.resize(std::exchange(header.optionsOffset, 0));
    appendCompatibility(header, bytes, *file);
  }
  return finishEntry(header, std::move(bytes), cubin);
}

Expected<std::string> FatbinEntry::withPtx(StringRef text, unsigned majorVersion,
                                           unsigned minorVersion) const {
  FatbinEntryHeader header = header_;
  header.majorVersion = majorVersion;
  header.minorVersion = minorVersion;
  return finishEntry(header, bytes_.take_front(header.headerSize).str(), text);
}

} // namespace ptxopt
