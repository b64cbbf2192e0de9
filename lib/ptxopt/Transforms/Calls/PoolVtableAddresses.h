// The work of pool-vtable-addresses, which portable-calls does itself once it is done.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

Changed poolVtableAddresses(Module &module, PassContext &context);

} // namespace ptxopt
