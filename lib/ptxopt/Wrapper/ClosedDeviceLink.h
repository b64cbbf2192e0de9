// Builds the units of a device link anew from their linked PTX, as a closed world.

#pragma once

#include "ptxopt/ISA/Target.h"
#include "ptxopt/Wrapper/Session.h"
#include "ptxopt/Wrapper/UnitRecord.h"

namespace ptxopt {

/// What a command of nvlink took from its objects and archives. It must have run.
struct DeviceLinkInputs {
  /// A unit that was compiled with no pass.
  struct Plain {
    std::string name, fatbin;
  };

  std::vector<UnitRecord> units;
  std::vector<Plain> plain;
  /// An input of which nothing is known, if there is one.
  std::string opaque;

  static Expected<DeviceLinkInputs> read(const Command &nvlink);
};

/// The command that links the new code instead. Nothing if no pass gains from a closed world, or
/// if an input without PTX could call or supply a pointer.
Expected<std::optional<Command>> closeWorld(const Session &session, const Command &nvlink,
                                            const DeviceLinkInputs &inputs,
                                            Architecture architecture,
                                            DiagnosticEngine &diagnostics);

} // namespace ptxopt
