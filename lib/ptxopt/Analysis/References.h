// Which module-level symbols need which others, here or outside the module.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// Visits the functions and module-level variables that `user` names, or is an alias of.
void forEachGlobalReference(Symbol &user, function_ref<void(Symbol &)> visit);

/// The module-level symbols that `roots` refer to, directly or not, and the roots.
llvm::DenseSet<Symbol *> reachableFrom(ArrayRef<Symbol *> roots);

/// Erases all other symbols. Returns whether there were any.
bool keepOnlyReachable(Module &module, ArrayRef<Symbol *> roots);

/// Whether the driver supplies the function. Each of those works for one thread alone.
bool isSystemCall(const Function &function);

/// Whether the device runtime supplies it, as for launches from the device.
bool isDeviceRuntimeCall(const Function &function);

/// Whether only another unit could define it, and neither the driver nor the device runtime.
bool needsAnotherUnit(const Function &function);

/// Whether the compiler made the variable, for a string or a table of its math library.
bool isCompilerConstant(const Variable &variable);

} // namespace ptxopt
