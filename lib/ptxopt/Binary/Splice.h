// Replaces parts of a run of bytes with parts of other sizes.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>
#include <vector>

namespace ptxopt {

struct Replacement {
  /// A part of the data being changed: its place counts, and not just its value.
  StringRef old;
  StringRef bytes;
  /// What to call it in an error message.
  StringRef name = {};
};

inline bool isWithin(StringRef part, StringRef data) {
  return part.begin() >= data.begin() && part.end() <= data.end();
}

/// Data with replacements made, and where its other bytes went.
class Splice {
public:
  /// Makes those of the replacements that lie within `data`. They are in order and do not overlap.
  Splice(StringRef data, ArrayRef<Replacement> replacements);

  const std::string &bytes() const { return bytes_; }
  std::string takeBytes() { return std::move(bytes_); }
  /// The new offset of the byte that was at `offset`. A replacement starts where the old part did.
  uint64_t newOffset(uint64_t offset) const;

private:
  /// Where a replaced part ended, and where its replacement ends.
  struct Shift {
    uint64_t oldEnd;
    uint64_t newEnd;
  };

  std::string bytes_;
  std::vector<Shift> shifts_;
};

} // namespace ptxopt
