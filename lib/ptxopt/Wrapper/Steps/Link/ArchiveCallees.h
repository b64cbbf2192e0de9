// Functions that device code calls, and that lie in members which a link has left in their
// archives.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Wrapper/Command/LinkCommand.h"

namespace ptxopt {

/// `units` are those of `linked`, which `link` has made. Returns the mangled names.
Expected<std::set<std::string>>
findCalleesInArchives(ArrayRef<UnitRecord> units, const ElfFile &linked, const LinkCommand &link);

} // namespace ptxopt
