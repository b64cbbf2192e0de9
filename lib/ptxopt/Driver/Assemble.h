// Turns a module into a cubin. Safe to use from several threads, on one module too.
//
// For a module with no address table that is one run of ptxas. With a table, every address in it
// must come out real. ptxas gives device functions small numbers in a whole program, so the module
// is assembled as a relocatable unit and linked by itself; exposeAddresses does the rest.

#pragma once

#include "ptxopt/Driver/ExposeAddresses.h"
#include "ptxopt/ISA/Target.h"
#include "ptxopt/Toolchain/Toolkit.h"

namespace ptxopt {

class Module;

struct AssembleOptions {
  Toolkit toolkit = {};
  Architecture architecture = {};
  /// One word each. They name no input, output or architecture.
  std::vector<std::string> ptxasOptions = {};
  /// Whether exposeAddresses will see the device link of a relocatable unit.
  bool isLinkedByPtxopt = false;
};

struct Assembled {
  std::string cubin;
  /// What ptxas and nvlink printed.
  std::string log;
};

Expected<Assembled> assemble(const Module &module, const AssembleOptions &options,
                             DiagnosticEngine &diagnostics);

/// A relocatable cubin that defines the index of the named tables, to be linked with their units.
Expected<Assembled> assembleTableIndex(ArrayRef<std::string> tableNames,
                                       const AssembleOptions &options);

/// A UsageError unless the user's `name` is like "sm_90".
Expected<Architecture> parseArchitecture(StringRef name);
/// A UsageError if the user's options for ptxas include one that ptxopt has to know itself.
Error checkPtxasOptions(ArrayRef<std::string> ptxasOptions);
/// Whether ptxas, given these options, writes a unit that needs a device link.
bool isRelocatable(ArrayRef<std::string> ptxasOptions);
/// Whether it writes a program that no other code will be linked with.
bool isWholeProgram(ArrayRef<std::string> ptxasOptions);

} // namespace ptxopt
