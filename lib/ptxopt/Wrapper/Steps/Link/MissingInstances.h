// Makes the device code of the instances that only plain C++ files name (see Instances.h).

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Toolchain/TemporaryDirectory.h"

namespace ptxopt {

/// Compiles a unit that has the template again, and gives its record the new code. A unit whose
/// source is gone, or has changed, stays as it is. `linked` is the host side of
/// the program, and `compiler` the host's.
Error addMissingInstances(MutableArrayRef<UnitRecord> units, const HostProgram &linked,
                          StringRef compiler, const TemporaryDirectory &directory);

} // namespace ptxopt
