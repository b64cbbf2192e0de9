#include "ptxopt/Binary/Archive.h"

#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <deque>

namespace ptxopt {
namespace {

constexpr llvm::StringLiteral magic = "!<arch>\n";
constexpr llvm::StringLiteral thinMagic = "!<thin>\n";
constexpr llvm::StringLiteral indexName = "/";
constexpr llvm::StringLiteral wideIndexName = "/SYM64/";
constexpr llvm::StringLiteral namesName = "//";

/// Its fields are text, filled with blanks.
struct MemberHeader {
  char name[16];
  char dateOwnerAndMode[32];
  char size[10];
  char end[2];
};

Expected<ArchiveMember> readMember(StringRef bytes, uint64_t offset) {
  auto header = readBytes(bytes, offset, sizeof(MemberHeader), "an archive member's header");
  if (!header)
    return header.takeError();
  StringRef sizeText = header->substr(offsetof(MemberHeader, size), sizeof(MemberHeader::size));
  uint64_t size = 0;
  if (!header->ends_with("`\n") || sizeText.rtrim(' ').getAsInteger(10, size))
    return makeError("damaged: no archive member's header at offset " + Twine(offset));
  auto contents = readBytes(bytes, offset + header->size(), size, "an archive member");
  if (!contents)
    return contents.takeError();
  return ArchiveMember{header->take_front(sizeof(MemberHeader::name)).rtrim(' '), *contents,
                       bytes.substr(offset, header->size() + llvm::alignTo(size, 2))};
}

/// Follows a long name to the table of names (GNU), or to the start of the contents (BSD).
Error resolveName(ArchiveMember &member, StringRef names) {
  StringRef name = member.name;
  uint64_t number = 0;
  if (name.consume_front("#1/")) {
    if (name.getAsInteger(10, number) || number > member.contents.size())
      return makeError("damaged: archive member '" + member.name + "' has no name");
    member.name = member.contents.take_front(number).rtrim('\0');
    member.contents = member.contents.drop_front(number);
    return Error::success();
  }
  if (name.consume_front("/")) {
    if (name.getAsInteger(10, number) || number >= names.size())
      return makeError("damaged: archive member '" + member.name + "' has no name");
    member.name = names.drop_front(number).split('\n').first;
  }
  member.name.consume_back("/");
  return Error::success();
}

std::string withContents(const ArchiveMember &member, StringRef contents) {
  std::string bytes = std::string(member.bytes.begin(), member.contents.begin()) + contents.str();
  std::string size = std::to_string(bytes.size() - sizeof(MemberHeader));
  size.resize(sizeof(MemberHeader::size), ' ');
  bytes.replace(offsetof(MemberHeader, size), size.size(), size);
  if (bytes.size() % 2)
    bytes += '\n';
  return bytes;
}

/// Updates a GNU index: a big-endian count, and that many offsets of members.
template <class Word> Error updateOffsets(StringRef index, const Splice &splice, char *output) {
  using namespace llvm::support;
  auto count = readRecord<Word>(index, 0, "the archive's index");
  if (!count)
    return count.takeError();
  auto offsets =
      readRecords<Word>(index, sizeof(Word), llvm::byteswap(*count), "the archive's index");
  if (!offsets)
    return offsets.takeError();
  for (Word offset : *offsets) {
    uint64_t moved = splice.newOffset(llvm::byteswap(offset));
    if (moved > std::numeric_limits<Word>::max())
      return makeError("the archive has outgrown its 32-bit index");
    endian::write<Word>(output += sizeof(Word), moved, llvm::endianness::big);
  }
  return Error::success();
}

} // namespace

bool Archive::hasMagic(StringRef bytes) {
  return bytes.starts_with(magic) || bytes.starts_with(thinMagic);
}

Expected<Archive> Archive::parse(StringRef bytes) {
  if (!bytes.starts_with(magic))
    return makeError("a thin archive holds no code of its own; name its members instead");
  Archive archive;
  archive.bytes_ = bytes;
  StringRef names;
  for (uint64_t offset = magic.size(); offset < bytes.size();) {
    Expected<ArchiveMember> member = readMember(bytes, offset);
    if (!member)
      return member.takeError();
    offset += member->bytes.size();
    if (member->name == namesName) {
      names = member->contents;
      continue;
    }
    bool isIndex = member->name == indexName || member->name == wideIndexName;
    if (!isIndex)
      if (Error error = resolveName(*member, names))
        return error;
    isIndex |= member->name.starts_with("__.SYMDEF");
    (isIndex ? archive.indexes_ : archive.members_).push_back(*member);
  }
  return archive;
}

Expected<std::string> Archive::replace(ArrayRef<Replacement> replacements) const {
  std::deque<std::string> storage;
  std::vector<Replacement> wholeMembers;
  for (const ArchiveMember &member : members_) {
    if (replacements.empty() || replacements.front().old.data() != member.contents.data())
      continue;
    storage.push_back(withContents(member, replacements.front().bytes));
    wholeMembers.push_back({member.bytes, storage.back()});
    replacements = replacements.drop_front();
  }
  Splice splice(bytes_, wholeMembers);
  std::string bytes = splice.takeBytes();
  for (const ArchiveMember &index : indexes_)
    if (Error error = updateIndex(index, splice, bytes))
      return error;
  return bytes;
}

Error Archive::updateIndex(const ArchiveMember &index, const Splice &splice,
                           std::string &bytes) const {
  char *output = bytes.data() + splice.newOffset(index.contents.begin() - bytes_.begin());
  if (index.name == indexName)
    return updateOffsets<uint32_t>(index.contents, splice, output);
  if (index.name == wideIndexName)
    return updateOffsets<uint64_t>(index.contents, splice, output);
  return makeError("cannot update the index of a BSD archive; make the archive in the GNU format");
}

} // namespace ptxopt
