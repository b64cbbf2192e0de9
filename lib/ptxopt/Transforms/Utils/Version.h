// Raises a module's `.version` for what a pass is about to write.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// The first with `generic(x)`, and with a kernel's name in an initializer.
inline constexpr PtxVersion firstWithGenericInitializers{3, 1};

/// Returns false, and changes nothing, if the module relies on what later versions lack.
bool raiseVersion(Module &module, PtxVersion needed);

} // namespace ptxopt
