// Keeps nvlink from giving a kernel more shared memory than a whole program's ptxas does.
//
// ptxas lays shared memory out for each kernel. nvlink gives a variable one offset in all kernels
// that use it, and so it does the dynamic memory that a function uses. That leaves gaps.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// Gives each kernel its own copy of the `.shared` variables that it has in common with another,
/// and of the functions that use them. No other module may replace a function of this one.
void separateSharedMemory(Module &module);

} // namespace ptxopt
