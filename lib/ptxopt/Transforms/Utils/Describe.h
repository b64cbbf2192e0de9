// How messages and reports name functions and places.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// The name that the programmer wrote, in single quotes. A long one is shortened.
std::string quotedName(const Symbol &symbol);
/// The class that a vtable's mangled name is for.
std::string className(StringRef vtableName);

/// Where a function starts in the program's source, or else in the PTX.
Location locateFunction(const Function &function);
/// As in "main.cu:12".
std::string fileAndLine(const Location &location);

/// As in " at main.cu:12 in 'step(int)'". With no line information, only the function.
std::string describePlace(const Instruction &instruction);
/// The same after "the call".
std::string describeCall(const Instruction &call);

} // namespace ptxopt
