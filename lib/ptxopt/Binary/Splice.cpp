#include "ptxopt/Binary/Splice.h"

namespace ptxopt {

Splice::Splice(StringRef data, ArrayRef<Replacement> replacements) {
  uint64_t copied = 0;
  for (const Replacement &replacement : replacements) {
    if (!isWithin(replacement.old, data))
      continue;
    bytes_ += data.slice(copied, replacement.old.begin() - data.begin());
    bytes_ += replacement.bytes;
    copied = replacement.old.end() - data.begin();
    shifts_.push_back({copied, bytes_.size()});
  }
  bytes_ += data.substr(copied);
}

uint64_t Splice::newOffset(uint64_t offset) const {
  auto after =
      llvm::partition_point(shifts_, [&](const Shift &shift) { return shift.oldEnd <= offset; });
  if (after == shifts_.begin())
    return offset;
  return std::prev(after)->newEnd + (offset - std::prev(after)->oldEnd);
}

} // namespace ptxopt
