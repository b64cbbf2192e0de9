#include "ptxopt/Program/Units/UnitRecord.h"

#include "ptxopt/Driver/Assemble/PtxasOptions.h"

namespace ptxopt {

bool UnitRecord::isRelocatable() const { return ptxopt::isRelocatable(ptxasOptions); }

bool UnitRecord::isSound() const {
  if (host && !host->isSound())
    return false;
  if (!keptPtx.empty() && (!host || keptPtx.size() != ptx.size()))
    return false;
  if (!rewrittenPtx.empty() && rewrittenPtx.size() != ptx.size())
    return false;
  return llvm::all_of(images, [&](const Image &image) { return image.source < ptx.size(); });
}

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

} // namespace ptxopt
