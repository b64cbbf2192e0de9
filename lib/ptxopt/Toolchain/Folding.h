// Keeps the host's toolchain from giving equal functions or vtables one address.
//
// Their device versions may differ, and portable-calls tells them apart only by that address.

#pragma once

#include "ptxopt/Toolchain/Process.h"

namespace ptxopt {

/// `frontEnd` is a command of cicc or cudafe++.
bool compilesForGcc(const Command &frontEnd);

/// `frontEnd` is a command of cicc for the same unit, which tells what the compiler is.
Command compilerWithoutFolding(Command compiler, const Command &frontEnd);

bool asksForFolding(ArrayRef<std::string> linkerOptions);

/// Undoes that. A linker that cannot fold does not know this option either.
inline constexpr llvm::StringLiteral noFoldingOption = "--icf=none";

} // namespace ptxopt
