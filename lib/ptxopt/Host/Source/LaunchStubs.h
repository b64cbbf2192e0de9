// Edits the file in which nvcc launches and registers a unit's kernels.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>

namespace ptxopt {

/// An extended lambda's type on the host lists the types of its captures. The host's code has a
/// pointer for a captured reference to a function, but the stubs keep the reference, and so belong
/// to another kernel than the one that is launched. This gives them the pointer.
std::string decayCapturedFunctions(StringRef stubs);

/// Leaves out the fat binary and its registration, so that the stubs compile before there is one.
std::string withoutFatbin(StringRef stubs);

} // namespace ptxopt
