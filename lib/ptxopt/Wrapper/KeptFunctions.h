// Device functions that no kernel reaches, which the front end drops unless it is told not to.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// Removes from a whole program the kept functions that call what is defined nowhere, and would
/// fail the build. Returns their names.
std::vector<std::string> dropUnresolvedFunctions(Module &module);

} // namespace ptxopt
