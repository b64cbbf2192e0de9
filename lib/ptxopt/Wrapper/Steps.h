// What ptxopt does when nvcc calls it in place of one of nvcc's tools.
//
//   cicc, cudafe++   see FrontEndSteps.h
//   ptxas            gives an address table real addresses
//   fatbinary        adds the unit's record for the link
//   nvlink           see DeviceLinkStep.h
//   host compiler    see HostStep.h and FinalLink.h

#pragma once

#include "ptxopt/Wrapper/Session.h"
#include "ptxopt/Wrapper/UnitRecord.h"

namespace ptxopt {

Error runStep(StringRef tool, ArrayRef<std::string> arguments, DiagnosticEngine &diagnostics);

/// The record of the unit whose fat binary this command makes, and the files that its PTX is in.
Expected<UnitRecord> describeUnit(const Session &session, const Command &fatbinary,
                                  std::vector<std::string> *ptxFiles = nullptr);

} // namespace ptxopt
