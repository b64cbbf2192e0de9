// Reads the records that release 0.1 wrote: nested lists, whose elements are `LENGTH:BYTES` and are
// known by their position.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"

namespace ptxopt {

/// Nothing if it is damaged.
std::optional<UnitRecord> unpackVersion1(StringRef text);

} // namespace ptxopt
