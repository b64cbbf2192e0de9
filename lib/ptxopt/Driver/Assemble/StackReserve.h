// Makes the driver give a kernel's threads more stack than cudaLimitStackSize.
//
// A cubin says how much stack each kernel needs at least, but once a kernel can recurse, ptxas and
// nvlink no longer count its callees, and PTX cannot ask for more. So a variable carries the number
// in its name, `__ptxopt_stack_<bytes>_<kernel>`, to the finished cubin, which is then edited.
// A whole program is assembled without it, so that the cubin which was measured can serve.

#pragma once

#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

class Function;
class Module;
class Symbol;

inline constexpr llvm::StringLiteral stackReservePrefix = "__ptxopt_stack_";

/// `bytes` include the kernel's own frame.
void reserveStack(Function &kernel, uint64_t bytes);

bool isStackReserve(const Symbol *symbol);

/// Carries out the requests in a cubin that needs no link, and those of the module that it was made
/// of, if that is given.
Error applyStackReserves(std::string &cubin, const Module *module = nullptr);

} // namespace ptxopt
