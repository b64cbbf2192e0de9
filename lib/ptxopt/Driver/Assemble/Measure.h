#pragma once

#include "ptxopt/Driver/Assemble/Assemble.h"
#include "ptxopt/Pass/Resources.h"

namespace ptxopt {

/// Measures modules as `options` would assemble them. With no architecture it takes the module's
/// own, or the oldest that every supported toolkit has if that is later.
Measurer measureWith(AssembleOptions options);

} // namespace ptxopt
