// Lets a stop name the host function that a call has met, in place of its address.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"

namespace ptxopt {

class DiagnosticEngine;

/// Fills in HostProgram::culprits and callsThatStore, and warns of a call that can meet nothing but
/// a culprit. This comes before any pass replaces a call.
void noteCulprits(Module &module, HostProgram &host, DiagnosticEngine &diagnostics);

/// Rows of an address and its words, and then a zero. Null if there is no culprit.
Variable *addCulpritTable(Module &module, HostProgram &host);

/// Where a call leaves its pointer for a stop that cannot be handed it.
Operand badPointerAddress(Module &module);

} // namespace ptxopt
