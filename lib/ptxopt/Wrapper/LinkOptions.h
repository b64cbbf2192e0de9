// The passes and the ptxas options for a module that is linked from several units.

#pragma once

#include "ptxopt/Wrapper/PassFlags.h"
#include "ptxopt/Wrapper/UnitRecord.h"

namespace ptxopt {

/// Parses some PTX of the unit.
Expected<std::unique_ptr<Module>> readUnitPtx(const UnitRecord &unit, StringRef text);

/// The steps that `accepts` holds for. A pass that an earlier pipeline has is left out of later
/// ones.
Expected<Pipeline> selectPasses(ArrayRef<Pipeline> pipelines, const PassRegistry &registry,
                                function_ref<bool(const PassInfo &)> accepts);

/// The link's flags, and then those of each unit.
PassFlags mergeFlags(ArrayRef<UnitRecord> units, const PassFlags &flags);

/// Options for a closed world, with every pass of `flags` or of a unit that changes code.
/// portable-calls comes after the others, but before guard-calls, which would reject its pointers.
Expected<RewriteOptions> readLinkOptions(ArrayRef<UnitRecord> units, const PassFlags &flags);

} // namespace ptxopt
