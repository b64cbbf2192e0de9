// What the entries of one fat binary are, and which PTX each cubin came from.

#pragma once

#include "ptxopt/Binary/Fatbin.h"
#include "ptxopt/ISA/Target.h"

namespace ptxopt {

class Cubin;
class Module;

struct EntryInfo {
  /// Null for a cubin that is yet to be added.
  const FatbinEntry *entry;
  Architecture architecture;

  // Of a cubin

  /// The index of its PTX, if the fat binary holds that.
  std::optional<size_t> source = {};
  std::optional<unsigned> virtualArchitecture = {};
  bool isRelocatable = false;
  /// The stub that nvcc adds to each link has none.
  bool hasFunctions = false;
  bool isDeviceRuntime = false;
  /// Whether it has an address table in which kernels are still descriptors.
  bool hasUnexposedTable = false;

  bool is(EntryKind kind) const { return (entry ? entry->kind() : EntryKind::Cubin) == kind; }
};

Expected<std::vector<EntryInfo>> inspectEntries(const Fatbin &fatbin);

/// The PTX that the driver would compile for `gpu`, if there is no cubin for just that.
std::optional<size_t> findJitSource(ArrayRef<EntryInfo> entries, Architecture gpu);

/// The ptxas options that build the cubins of the PTX at `index` as they were built before.
std::vector<std::string> storedPtxasOptions(ArrayRef<EntryInfo> entries, size_t index);
/// The input must not choose the files that ptxas reads and writes.
Error checkStoredOptions(ArrayRef<std::string> options);

Expected<std::unique_ptr<Module>> parsePtxEntry(const FatbinEntry &entry, const Twine &name);

/// Decompresses and parses a cubin entry, for as long as `use` runs.
Error withCubin(const FatbinEntry &entry, function_ref<Error(const Cubin &)> use);

} // namespace ptxopt
