// Copies a whole module.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// The copy prints as `module` does, and has the same places in the source. It does not need
/// `module` to last. Several threads may clone one module at once.
std::unique_ptr<Module> cloneModule(const Module &module);

} // namespace ptxopt
