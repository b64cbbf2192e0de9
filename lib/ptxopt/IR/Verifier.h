#pragma once

#include "ptxopt/Support/LLVM.h"

namespace ptxopt {

class Module;

/// Checks what passes rely on. The parser has already reported undefined and
/// redefined names, since it resolves them.
Error verify(const Module &module);

} // namespace ptxopt
