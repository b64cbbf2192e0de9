// What a tool does when memory runs out. LLVM's containers cannot be unwound from there.

#pragma once

#include "ptxopt/Support/LLVM.h"

namespace ptxopt {

/// From now on a failed allocation calls `cleanUp`, if there is one, and ends the process with a
/// message and status 1.
void exitWhenOutOfMemory(StringRef tool, void (*cleanUp)() = nullptr);

} // namespace ptxopt
