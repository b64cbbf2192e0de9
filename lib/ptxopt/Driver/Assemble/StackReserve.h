// Makes the driver give a kernel's threads more stack than cudaLimitStackSize.
//
// A cubin says how much stack each kernel needs at least, but once a kernel can recurse, ptxas and
// nvlink no longer count its callees, and PTX cannot ask for more. So a variable carries the number
// in its name, `__ptxopt_stack_<bytes>_<kernel>`, to the finished cubin, which is then edited.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

class Function;

inline constexpr llvm::StringLiteral stackReservePrefix = "__ptxopt_stack_";

/// `bytes` include the kernel's own frame.
void reserveStack(Function &kernel, uint64_t bytes);

/// Carries out the requests in a cubin that needs no link.
Error applyStackReserves(std::string &cubin);

} // namespace ptxopt
