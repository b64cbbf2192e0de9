// Builds a fat binary from a module.

#pragma once

#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Support/Jobs.h"

namespace ptxopt {

/// It holds a cubin for each of `architectures`, which stand in for the one in `options`, and the
/// PTX with its ptxas options.
Expected<std::string> emitFatbin(const Module &module, ArrayRef<Architecture> architectures,
                                 const AssembleOptions &options, const JobOptions &jobs,
                                 DiagnosticEngine &diagnostics);

} // namespace ptxopt
