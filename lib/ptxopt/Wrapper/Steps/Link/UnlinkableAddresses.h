// Takes out of the address tables of -rdc units what would break their device link.
//
// A unit lists a function without seeing the other units. Once listed, the function is linked with
// all that it needs, and its shared memory counts for each kernel that uses function pointers.

#pragma once

#include "ptxopt/ISA/Target.h"
#include "ptxopt/Wrapper/Steps/Link/DeviceLinkInputs.h"
#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

/// The command that links the units without those addresses, which also leave the PTX in `inputs`.
/// Nothing if all can stay, or if some input cannot be read.
Expected<std::optional<Command>>
withholdUnlinkableAddresses(const Session &session, const Command &nvlink, DeviceLinkInputs &inputs,
                            Architecture architecture, DiagnosticEngine &diagnostics);

} // namespace ptxopt
