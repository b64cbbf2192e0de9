#include "ptxopt/Binary/Archive.h"

#include "ptxopt/Support/Bytes.h"
#include "ptxopt/Support/Diagnostics.h"

#include "llvm/Object/Archive.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <deque>

namespace ptxopt {
namespace {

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

using Child = llvm::object::Archive::Child;

Error damaged(Error error) { return makeError("damaged: " + toString(std::move(error))); }

Error forEachChild(llvm::MemoryBufferRef file,
                   function_ref<Error(const Child &, StringRef name)> visit) {
  auto archive = llvm::object::Archive::create(file);
  if (!archive)
    return damaged(archive.takeError());
  Error failure = Error::success();
  for (const Child &child : (*archive)->children(failure, /*SkipInternal=*/false)) {
    Expected<StringRef> name = child.getName();
    if (Error error = name ? visit(child, *name) : damaged(name.takeError()))
      return llvm::joinErrors(std::move(error), std::move(failure));
  }
  return failure ? damaged(std::move(failure)) : Error::success();
}

bool isIndex(StringRef name) {
  return name == indexName || name == wideIndexName || name.starts_with("__.SYMDEF");
}

/// LLVM finds that a member is cut short only on its way to the next.
Expected<StringRef> contentsWithin(StringRef bytes, const Child &child) {
  Expected<uint64_t> size = child.getSize();
  if (!size)
    return damaged(size.takeError());
  return readBytes(bytes, child.getDataOffset(), *size, "an archive member");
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

bool Archive::isThin(StringRef bytes) { return bytes.starts_with(llvm::object::ThinArchiveMagic); }

bool Archive::hasMagic(StringRef bytes) {
  return bytes.starts_with(llvm::object::ArchiveMagic) || isThin(bytes);
}

Expected<Archive> Archive::parse(StringRef bytes) {
  if (isThin(bytes))
    return makeError("a thin archive holds no code of its own; name its members instead");
  Archive archive;
  archive.bytes_ = bytes;
  Error error = forEachChild({bytes, {}}, [&](const Child &child, StringRef name) {
    Expected<StringRef> contents = contentsWithin(bytes, child);
    if (contents && name != namesName)
      (isIndex(name) ? archive.indexes_ : archive.members_)
          .push_back({name, *contents,
                      bytes.slice(child.getChildOffset(),
                                  llvm::alignTo(contents->end() - bytes.begin(), 2))});
    return contents.takeError();
  });
  if (error)
    return error;
  return archive;
}

Error Archive::forEachMember(llvm::MemoryBufferRef file,
                             function_ref<Error(StringRef, StringRef)> visit) {
  return forEachChild(file, [&](const Child &child, StringRef name) -> Error {
    if (isIndex(name) || name == namesName)
      return Error::success();
    Expected<StringRef> contents =
        isThin(file.getBuffer()) ? child.getBuffer() : contentsWithin(file.getBuffer(), child);
    return contents ? visit(name, *contents) : contents.takeError();
  });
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
