// The work of pool-vtable-addresses, which portable-calls does itself once it is done.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// Whether a pointer that is compared with a vtable can be nothing but a vtable of this module.
/// Ask while functions still have their addresses.
bool callsOnlyOwnClasses(Module &module, PassContext &context);

Changed poolVtableAddresses(Module &module, PassContext &context, bool hasOnlyOwnClasses);

} // namespace ptxopt
