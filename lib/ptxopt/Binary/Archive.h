// A static library in the `ar` format.

#pragma once

#include "ptxopt/Binary/Splice.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace ptxopt {

struct ArchiveMember {
  StringRef name;
  StringRef contents;
  /// The header, the contents and the padding.
  StringRef bytes;
};

/// Refers to the bytes that it was parsed from.
class Archive {
public:
  static bool hasMagic(StringRef bytes);
  static bool isThin(StringRef bytes);
  static Expected<Archive> parse(StringRef bytes);
  /// Also takes a thin archive, whose members it finds by the path in the file's identifier.
  static Error forEachMember(llvm::MemoryBufferRef file,
                             function_ref<Error(StringRef name, StringRef contents)> visit);

  /// Without the symbol index and the table of names.
  ArrayRef<ArchiveMember> members() const { return members_; }

  /// The archive with the whole contents of some members replaced, in order, by contents that
  /// define the same symbols. Names, dates and modes are kept.
  Expected<std::string> replace(ArrayRef<Replacement> replacements) const;

private:
  Error updateIndex(const ArchiveMember &index, const Splice &splice, std::string &bytes) const;

  StringRef bytes_;
  std::vector<ArchiveMember> members_;
  std::vector<ArchiveMember> indexes_;
};

} // namespace ptxopt
