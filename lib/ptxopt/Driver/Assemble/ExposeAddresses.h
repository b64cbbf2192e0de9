// The part of expose-fnaddr that no PTX can say, done on the cubin.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace ptxopt {

class DiagnosticEngine;

/// Makes each kernel's address that of its code, and fills in the sizes in the address tables.
///
/// If the cubin launches from the device, only addresses in tables become real. The others ask for
/// a launch descriptor afterwards, even those that were made real in a unit before it was linked.
/// `name` is for messages.
Error exposeAddresses(std::string &cubin, StringRef name, DiagnosticEngine &diagnostics);

/// Warns if `cubin` is a relocatable unit that takes kernels' addresses and launches none itself.
/// Once they are real, no other unit can launch them.
void warnOfLaunchesInOtherUnits(StringRef cubin, StringRef name, DiagnosticEngine &diagnostics);

/// The names of the address tables that a cubin defines.
Expected<std::vector<std::string>> tableNames(StringRef cubin);

} // namespace ptxopt
