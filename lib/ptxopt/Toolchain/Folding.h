// Keeps the host's toolchain from giving equal functions or vtables one address.
//
// Their device versions may differ, and portable-calls tells them apart only by that address.

#pragma once

#include "ptxopt/Toolchain/Process.h"

namespace ptxopt {

/// `frontEnd` is a command of cicc for the same unit, which tells what the compiler is.
Command compilerWithoutFolding(Command compiler, const Command &frontEnd);

/// Adds to `arguments` what undoes any folding that a link's `given` arguments ask for.
void preventFolding(ArrayRef<std::string> given, std::vector<std::string> &arguments);

} // namespace ptxopt
