// The host code that raises a program's cudaLimitStackSize where frames have grown.
//
// An object marks the growth with a symbol, `__ptxopt_stack_growth_<percent>_<extra bytes>`. The
// final link finds the largest, and wraps the calls that set the limit.

#pragma once

#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Pass/Resources.h"

namespace ptxopt {

// Both give C++, which is empty if nothing has grown.
std::string stackGrowthMarkSource(StackGrowth growth);
std::string stackLimitSource(StackGrowth growth);

StackGrowth findMarkedGrowth(ArrayRef<ElfSymbol> symbols);

} // namespace ptxopt
