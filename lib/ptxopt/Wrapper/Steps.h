// What ptxopt does when nvcc calls it in place of one of nvcc's tools.
//
//   cicc        compiles, and rewrites the PTX file in place, so that every later step reads that
//   ptxas       gives an address table real addresses
//   fatbinary   adds the unit's record for the link
//   nvlink      links the units' PTX if it can, and gives their address tables an index

#pragma once

#include "ptxopt/Wrapper/Session.h"
#include "ptxopt/Wrapper/UnitRecord.h"

namespace ptxopt {

Error runStep(StringRef tool, ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics);

/// Runs the passes on a file of PTX, and writes `output` if they change it. `name` is for messages.
Expected<bool> rewriteFile(StringRef input, StringRef name, StringRef output,
                           const RewriteOptions &options, DiagnosticEngine &diagnostics);

/// The record of the unit whose fat binary this command makes.
Expected<UnitRecord> describeUnit(const Session &session, const Command &fatbinary);

} // namespace ptxopt
