// Two kinds of call that the twin cannot serve, for a class with other slots on the device.
//
// The twin lies around the host's address points, so it has no room for a slot past the host's
// last. And a pointer to a virtual member holds the slot of the side that made it. So such a call
// first exchanges the vtable pointer for that of a whole table in the order that it needs:
//
//   ld vptr, [object];               ld vptr, [object];
//   ld f, [vptr+24];          =>     table = the detour that is listed for vptr, or else vptr;
//                                    ld f, [table+24];

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// The twins must be there.
void addSlotDetours(Module &module, HostProgram &host);

} // namespace ptxopt
