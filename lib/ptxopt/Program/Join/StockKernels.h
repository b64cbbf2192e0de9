// Keeps nvcc's own code for the kernels that have no part in calls through pointers.
//
// When it keeps the functions that only the host names, the compiler no longer tailors any function
// to its callers, which costs every kernel that calls one registers and stack. Only those that may
// reach a kept function need that build: in the other, a store to a shared variable that just a
// kept function reads is gone.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// Returns `kept` with those kernels, and the functions that they call, from `stock`. Both are
/// builds of one unit.
Expected<std::unique_ptr<Module>> withStockKernels(std::unique_ptr<Module> kept,
                                                   std::unique_ptr<Module> stock,
                                                   DiagnosticEngine &diagnostics);

} // namespace ptxopt
