// The passes and the ptxas options for a module that is linked from several units.

#pragma once

#include "ptxopt/Driver/PassFlags.h"
#include "ptxopt/Program/Units/UnitRecord.h"

namespace ptxopt {

/// Parses some PTX of the unit.
Expected<std::unique_ptr<Module>> readUnitPtx(const UnitRecord &unit, StringRef text);

/// The link's flags, and then those of each unit.
PassFlags mergeFlags(ArrayRef<UnitRecord> units, const PassFlags &flags);

/// Options for a closed world, with every pass of `flags` or of a unit that changes code.
Expected<RewriteOptions> readLinkOptions(ArrayRef<UnitRecord> units, const PassFlags &flags);

} // namespace ptxopt
