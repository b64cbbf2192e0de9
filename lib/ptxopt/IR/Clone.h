// Copies a module, or some of its functions and variables.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// The copy prints as `module` does, and has the same places in the source. It does not need
/// `module` to last. Several threads may clone one module at once.
std::unique_ptr<Module> cloneModule(const Module &module);

/// Adds to `module` a copy of each of these module-level definitions, with internal linkage and a
/// name that starts with `prefix`. The copies name one another. Returns them in the same order.
std::vector<Symbol *> cloneSymbols(Module &module, ArrayRef<Symbol *> symbols, StringRef prefix);

} // namespace ptxopt
