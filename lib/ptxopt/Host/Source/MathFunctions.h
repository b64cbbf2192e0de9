// The functions of the C maths library. On the device they are the compiler's own, and have no
// address, so one that the host names gets a function that calls it.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <string>

namespace ptxopt {

bool isMathFunction(StringRef symbol);

/// The name of the device function that stands for it, and its definition on one line.
std::string mathStandInName(StringRef symbol);
std::string mathStandInSource(StringRef symbol);

} // namespace ptxopt
