// The functions that OptiX modules call but never declare.

#pragma once

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// Null unless the name is of that kind. Nothing is known of its parameters.
Function *declareImplicitly(Module &module, StringRef name);

/// Such a function is printed with no declaration.
bool isImplicitlyDeclared(const Function &function);

} // namespace ptxopt
