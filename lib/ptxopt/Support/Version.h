#pragma once

#include "ptxopt/Support/LLVM.h"

namespace ptxopt {

/// The release number, such as "1.2.3".
StringRef version();

} // namespace ptxopt
