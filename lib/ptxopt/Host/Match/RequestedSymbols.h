// What a host object has only because of ptxopt's requests (see Host/Source/HostRequests.h).

#pragma once

#include "ptxopt/Binary/ElfFile.h"

#include "llvm/ADT/StringSet.h"

#include <set>

namespace ptxopt {

// Each takes an object with a section for each function and variable.

Expected<llvm::StringSet<>> findRequestedSymbols(const ElfFile &object);

/// What withHarmlessRequests cannot undo.
struct RequestEffects {
  /// Whether requested code finds another file's data by its distance. If that turns out to be
  /// missing, a position-independent program does not link.
  bool needsDistanceOfImport = false;
  /// The guards of all templates' and inline variables that code initializes at start-up.
  std::set<std::string> initializers;
};

Expected<RequestEffects> findRequestEffects(const ElfFile &object);

/// The object, changed so that it links wherever it would without the requests. What only they
/// need from other files becomes weak. The type information that they alone define is withdrawn,
/// since another file may have another class of the same name. So are the `stubs` of `__device__`
/// members, which a library that is loaded later may see as ordinary ones.
Expected<std::string> withHarmlessRequests(const ElfFile &object, const llvm::StringSet<> &stubs);

/// The object without those of `names` that it defines only because of a request.
Expected<std::string> withoutRequestedDefinitions(const ElfFile &object,
                                                  const llvm::StringSet<> &names);

} // namespace ptxopt
