// Collects a unit's C++ types while nvcc's intermediate files are still there.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

/// The value of UnitRecord::deviceTypes. `ptxFiles` are those of the record's PTX, and `hostSource`
/// is what cudafe++ wrote for the host compiler.
Expected<DeviceTypes> describeTypes(const Session &session, const UnitRecord &record,
                                    ArrayRef<std::string> ptxFiles, StringRef hostSource);

/// Gives an -rdc unit's record the types, if its device link will make calls direct.
Error addTypesForDeviceLink(const Session &session, ArrayRef<std::string> ptxFiles,
                            UnitRecord &record);

/// Has the passes that make calls direct see the class hierarchies of the unit that `cicc`
/// compiled.
void useHierarchies(const Command &cicc, RewriteOptions &options);

} // namespace ptxopt
