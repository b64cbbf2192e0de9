// Finds the faults of a unit that its PTX cannot show. Each search reads tokens and not types, so
// it reports the plain cases and is silent where it is unsure.

#pragma once

#include "ptxopt/Analysis/SourceHazard.h"
#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Host/Source/LoweredCode.h"

namespace ptxopt {

using Hazards = std::vector<SourceHazard>;

void findHostCalls(const LoweredCode &code, Hazards &hazards);
/// The plain names of the user's classes that have other data members on the device.
llvm::StringSet<> findClassesWithOtherData(const SourceTokens &host, const SourceTokens &device);
void findLayoutsThatDiffer(const SourceTokens &host, const SourceTokens &device,
                           const LoweredCode &code, Hazards &hazards);
/// Pointers that a launch passes, or that a class keeps for its device functions.
void findHostPointers(const SourceTokens &host, Hazards &hazards);
void findSlicedCopies(const SourceTokens &host, Hazards &hazards);

/// If not, both sides have the same instances of each kernel template.
bool usersCodeDiffers(const SourceTokens &host, const SourceTokens &device);
/// `object` is the host side with its stubs, not optimized, with a section for each function.
Error findHostKernels(const ElfFile &object, const SourceTokens &host, const SourceTokens &device,
                      Hazards &hazards);

inline Location locate(const SourceToken &token) { return {token.file.str(), token.line}; }
inline Diagnostic noteAt(const SourceToken &token, const Twine &message) {
  return {Severity::Note, locate(token), message.str()};
}

} // namespace ptxopt
