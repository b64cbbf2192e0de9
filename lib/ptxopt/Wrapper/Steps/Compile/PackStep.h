// The step in which nvcc calls fatbinary for a unit.

#pragma once

#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Wrapper/Steps/Session.h"

namespace ptxopt {

/// The record of the unit whose fat binary this command makes, and the files that its PTX is in.
Expected<UnitRecord> describeUnit(const Session &session, const Command &fatbinary,
                                  std::vector<std::string> &paths);

/// Notes what is now in those files, if a device link may need it.
Error addRewrittenPtx(const Session &session, ArrayRef<std::string> ptxFiles, UnitRecord &record);

Error runPacker(const Session &session, const Command &fatbinary);

} // namespace ptxopt
