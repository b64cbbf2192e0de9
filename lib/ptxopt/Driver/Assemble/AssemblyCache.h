// Keeps the cubins that were made to measure a module, since the last of them is the result.

#pragma once

#include "ptxopt/Driver/Assemble/Assemble.h"

namespace ptxopt {

/// Both do nothing unless the options name a directory. Only verbose runs are kept, since only
/// their log serves any later run.
void rememberAssembled(StringRef ptx, const AssembleOptions &options, const Assembled &assembled);
std::optional<Assembled> recallAssembled(StringRef ptx, const AssembleOptions &options);

} // namespace ptxopt
