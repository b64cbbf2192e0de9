// Shows on a terminal how far the work has come.

#pragma once

#include "ptxopt/Support/LLVM.h"

namespace ptxopt::tool {

/// Draws one line on standard error if that is a terminal, and erases it when all is done.
void showProgress(StringRef stage, size_t done, size_t total);

} // namespace ptxopt::tool
