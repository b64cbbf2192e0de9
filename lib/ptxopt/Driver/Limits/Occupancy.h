// Wins back the threads that code which never runs has cost a kernel.
//
// ptxas gives a kernel a few more registers as soon as it holds a call of printf, as each stop
// does. Registers come in eights, so that can leave room for fewer blocks.

#pragma once

#include "ptxopt/Pass/Resources.h"

namespace ptxopt {

class Function;

/// Caps such kernels at the next lower eight, if they then spill no more. `measured` has what each
/// measurer says of the module as it is. Returns the kernels.
Expected<std::vector<Function *>> trimRegistersOfStops(Module &module, ArrayRef<Measurer> measurers,
                                                       ArrayRef<Resources> measured);

} // namespace ptxopt
