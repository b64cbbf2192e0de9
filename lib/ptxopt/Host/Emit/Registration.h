// The host code by which units register their kernels and variables with a module of ptxopt's.
//
// With portable-calls each unit asks at start-up whether the link built a new module for it.
// If not, or if no such link was done and the unit needs none, it registers its own as usual.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ptxopt {

/// C++ to follow the unit's fat binary. With `needsLink`, a link that ptxopt has no part in fails.
std::string unitRegistrationSource(StringRef unit, bool isRelocatable, bool needsLink);

/// A unit of a module that the link built, and the names that its kernels and variables have there
/// instead.
struct JointUnit {
  std::string id;
  std::map<std::string, std::string> renames = {};
};

struct LinkedFatbin {
  std::vector<JointUnit> units;
  std::string fatbin;
  /// If the module calls the device runtime: the symbol of that library's fat binary. The PTX is
  /// then in a fat binary of its own, for the driver to link with it if no cubin suits.
  std::string deviceRuntime, relocatableFatbin;
  /// The names and sizes of the variables in which its kernels note their accesses.
  std::map<std::string, uint64_t> accessNotes;
};

struct LinkKind {
  bool isProgram = true, hasManagedHeap = false;
};

/// What the start-up code must know of a unit, for calls between files.
struct OpenUnit {
  /// The index of its module, if the link has built one.
  std::optional<size_t> module;
  /// The kernels that may need the code of another file.
  std::set<std::string> kernels;
  /// The table of the addresses of its variables and vtables. It lacks the managed ones, whose
  /// indices are here by their names.
  std::string placesName;
  size_t placeCount = 0;
  std::map<std::string, size_t> managedPlaces;
  /// By their places, the vtables that only the device has, though the host may call through them.
  struct DeviceClass {
    std::string name;
    uint64_t size;
  };
  std::map<size_t, DeviceClass> deviceClasses;
};

struct LibraryFacts {
  ArrayRef<OpenUnit> units;
  /// The packed LibraryRecord and the number of its symbols, unless it has no code.
  std::string record;
  size_t symbolCount = 0;
  bool lacksPtx = false;
  /// Where the loader is installed.
  std::string loaderPath;
};

/// All their fat binaries, one after another.
std::string concatenateFatbins(ArrayRef<LinkedFatbin> modules);

/// C++ that fails the link of a program, unless ptxopt did its device link, which adds the second.
std::string deviceLinkDemandSource();
std::string deviceLinkProofSource();

/// C++ that lets any units be linked, and takes none in.
std::string emptyLinkSource();
/// A C++ file that registers each module for its units. `patching` comes from patchingSource, for
/// the concatenated fat binaries. The linker must wrap each `f` for which it defines `__wrap_f`.
std::string linkRegistrationSource(ArrayRef<LinkedFatbin> modules, StringRef patching,
                                   LinkKind kind, const LibraryFacts &library);
/// C++ that makes a program's `operator new` draw on managed memory.
StringRef managedHeapReplacementSource();

/// C++ to follow a fat binary of nvcc's, which makes nvcc's code register a patched copy of it.
std::string patchedRegistrationSource(StringRef patching);

} // namespace ptxopt
