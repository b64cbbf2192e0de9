// Links -rdc units into one cubin, as nvcc's device link does.

#pragma once

#include "ptxopt/Driver/Assemble/Assemble.h"

namespace ptxopt {

/// `units` are fat binaries. Their address tables get an index, and real addresses.
/// `name` is for messages.
Expected<Assembled> linkUnits(ArrayRef<std::string> units, StringRef name,
                              const AssembleOptions &options, DiagnosticEngine &diagnostics);

} // namespace ptxopt
