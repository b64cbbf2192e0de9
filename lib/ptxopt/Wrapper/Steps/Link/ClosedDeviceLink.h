// Builds the units of a device link anew from their linked PTX, as a closed world.

#pragma once

#include "ptxopt/ISA/Target.h"
#include "ptxopt/Wrapper/Steps/Link/DeviceLinkInputs.h"
#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

/// The command that links the new code instead. Nothing if no pass gains from a closed world, or
/// if an input without PTX could call or supply a pointer.
Expected<std::optional<Command>> closeWorld(const Session &session, const Command &nvlink,
                                            const DeviceLinkInputs &inputs,
                                            Architecture architecture,
                                            DiagnosticEngine &diagnostics);

} // namespace ptxopt
