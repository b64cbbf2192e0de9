// Turns a module into a cubin. Safe to use from several threads, on one module too.
//
// For a module with no address table that is one run of ptxas. With a table, every address in it
// must come out real. ptxas gives device functions small numbers in a whole program, so the module
// is assembled as a relocatable unit and linked by itself; exposeAddresses does the rest.

#pragma once

#include "ptxopt/Driver/Assemble/ExposeAddresses.h"
#include "ptxopt/Driver/Assemble/PtxasOptions.h"
#include "ptxopt/Toolchain/Toolkit.h"

namespace ptxopt {

class DiskCache;

class Module;

struct AssembleOptions {
  Toolkit toolkit = {};
  Architecture architecture = {};
  /// One word each. They name no input, output or architecture.
  std::vector<std::string> ptxasOptions = {};
  /// Whether exposeAddresses will see the device link of a relocatable unit.
  bool isLinkedByPtxopt = false;
  /// Whether to link a whole program with the device runtime, as nvcc does under -rdc.
  bool linksDeviceRuntime = false;
  /// Whether to assemble a whole program as a unit and link that, as nvcc does under -rdc.
  bool links = false;
  /// Whether a relocatable module is a whole program all the same, so that its functions may be
  /// held to its kernels' register limits, as with `links`.
  bool holdsAllUnits = false;
  /// Whether to lay out shared memory for each kernel, as ptxas does, even if nvlink links it. No
  /// other unit may replace its functions.
  bool separatesSharedMemory = false;
  /// Where results are kept, so that what was measured need not be assembled again. May be empty.
  std::string cacheDirectory = {};
  /// If not null: keeps what ptxas makes for later builds.
  const DiskCache *lastingCache = nullptr;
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

} // namespace ptxopt
