// The frame of a record in a user's file: the magic, the version and two sizes, and then zstd.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <string>

namespace ptxopt {

struct RecordKind {
  uint32_t magic;
  /// The one that is written. Older ones are read too.
  uint32_t version;
  /// For messages.
  const char *name;

  Error damaged() const;
};

struct RecordHeader {
  uint32_t magic, version;
  uint64_t packedSize, size;
};

Expected<std::string> packRecord(const RecordKind &kind, StringRef contents);

/// The first record of `bytes`, still in its frame.
Expected<StringRef> firstRecord(const RecordKind &kind, StringRef bytes);
/// Its contents.
Expected<std::string> unpackRecord(const RecordKind &kind, StringRef bytes);

} // namespace ptxopt
