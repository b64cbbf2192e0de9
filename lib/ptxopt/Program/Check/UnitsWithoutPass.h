// Finds the inputs of a link that make indirect calls, but were compiled without portable-calls.
//
// Such a unit calls whatever it is given, so a portable pointer crashes it with no message.

#pragma once

#include "ptxopt/Driver/PassFlags.h"
#include "ptxopt/Program/Units/UnitRecord.h"
#include "ptxopt/Support/Diagnostics.h"

namespace ptxopt {

/// Reports the calls that a function of the portable `units` fits, in the objects that the `trial`
/// link took: with an error if one must fail whenever it is reached and `allow-mixed` is not given,
/// and otherwise with a warning.
Error checkUnitsWithoutPass(ArrayRef<std::string> files, const ElfFile &trial,
                            ArrayRef<UnitRecord> units, const PassFlags &flags,
                            DiagnosticEngine &diagnostics);

/// The same for a link that names the pass, of objects that all lack it. Every call is reported.
Error checkPassAddedAtLink(ArrayRef<std::string> files, DiagnosticEngine &diagnostics);

} // namespace ptxopt
