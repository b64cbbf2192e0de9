#include "ptxopt/Program/Units/UnitRecord.h"

#include "ptxopt/Driver/Assemble/PtxasOptions.h"

namespace ptxopt {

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

} // namespace ptxopt
