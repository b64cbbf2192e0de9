// Functions that device code calls, and that lie in members which a link has left in their
// archives.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"

namespace ptxopt {

/// `units` are those of `linked`, which was made from `inputs`. Returns the mangled names.
Expected<std::set<std::string>> findCalleesInArchives(ArrayRef<UnitRecord> units,
                                                      const ElfFile &linked,
                                                      std::vector<std::string> inputs);

} // namespace ptxopt
