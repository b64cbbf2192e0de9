#include "ptxopt/Binary/Fatbin.h"

#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {
namespace {

struct Header {
  uint32_t magic = 0xba55ed50;
  uint16_t version = 1;
  uint16_t headerSize = sizeof(Header);
  uint64_t entriesSize = 0;
};

constexpr Header usualHeader;

std::string join(StringRef header, ArrayRef<StringRef> entries) {
  std::string bytes = header.str();
  for (StringRef entry : entries)
    bytes += entry;
  writeRecord<uint64_t>(bytes, offsetof(Header, entriesSize), bytes.size() - header.size());
  return bytes;
}

} // namespace

bool Fatbin::hasMagic(StringRef bytes) { return bytes.starts_with(bytesOf(usualHeader.magic)); }

Expected<Fatbin> Fatbin::parse(StringRef bytes) {
  if (!hasMagic(bytes))
    return makeError("damaged: no fat binary's magic number where one should start");
  Expected<Header> header = readRecord<Header>(bytes, 0, "the fat binary's header");
  if (!header)
    return header.takeError();
  if (header->version != usualHeader.version)
    return makeError("fat binary version " + Twine(header->version) + " is not supported");
  if (header->headerSize < sizeof(Header))
    return makeError("damaged: the fat binary has a header size of " + Twine(header->headerSize));
  if (Error error =
          readBytes(bytes, header->headerSize, header->entriesSize, "the fat binary").takeError())
    return error;

  Fatbin fatbin;
  fatbin.bytes_ = bytes.take_front(header->headerSize + header->entriesSize);
  for (uint64_t offset = header->headerSize; offset < fatbin.bytes_.size();) {
    Expected<FatbinEntry> entry =
        FatbinEntry::parse(fatbin.bytes_, offset, "entry " + Twine(fatbin.entries_.size() + 1));
    if (!entry)
      return entry.takeError();
    offset += entry->bytes().size();
    fatbin.entries_.push_back(*entry);
  }
  return fatbin;
}

Expected<std::vector<Fatbin>> Fatbin::parseAll(StringRef bytes) {
  std::vector<Fatbin> fatbins;
  for (StringRef rest = bytes.ltrim('\0'); !rest.empty();) {
    Expected<Fatbin> fatbin = parse(rest);
    if (!fatbin && rest.size() == bytes.size())
      return fatbin.takeError();
    if (!fatbin)
      return makeError("at offset " + Twine(bytes.size() - rest.size()) + ": " +
                       toString(fatbin.takeError()));
    rest = rest.drop_front(fatbin->bytes().size()).ltrim('\0');
    fatbins.push_back(std::move(*fatbin));
  }
  return fatbins;
}

std::vector<Fatbin> Fatbin::search(StringRef bytes) {
  StringRef start = bytesOf(usualHeader).take_front(offsetof(Header, entriesSize));
  std::vector<Fatbin> fatbins;
  while ((bytes = bytes.substr(bytes.find(start))).size() > sizeof(Header)) {
    std::optional<Fatbin> fatbin = llvm::expectedToStdOptional(parse(bytes));
    bool found = fatbin && !fatbin->entries_.empty();
    bytes = bytes.drop_front(found ? fatbin->bytes_.size() : start.size());
    if (found)
      fatbins.push_back(std::move(*fatbin));
  }
  return fatbins;
}

std::string Fatbin::create(ArrayRef<StringRef> entries) {
  return join(bytesOf(usualHeader), entries);
}

std::string Fatbin::withEntries(ArrayRef<StringRef> entries) const {
  return join(bytes_.take_front(recordAt<Header>(bytes_, 0).headerSize), entries);
}

} // namespace ptxopt
