// Device functions that a file calls directly, and that only another file can define.
//
// Until that is linked at load time, a function that stops the kernel stands in for each.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// Puts a stand-in in place of a declaration. A pointer to it holds the address that the name has
/// on the host, in `file`.
void replaceWithImport(Function &declaration, size_t file, HostProgram &host);

bool isImport(const Function &function);

} // namespace ptxopt
