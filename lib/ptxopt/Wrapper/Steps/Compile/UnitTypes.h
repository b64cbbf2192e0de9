// Collects a unit's C++ types while nvcc's intermediate files are still there.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

/// The value of UnitRecord::deviceTypes. `ptxFiles` are those of the record's PTX, and `hostSource`
/// is what cudafe++ wrote for the host compiler.
Expected<DeviceTypes> describeTypes(const Session &session, const UnitRecord &record,
                                    ArrayRef<std::string> ptxFiles, StringRef hostSource);

} // namespace ptxopt
