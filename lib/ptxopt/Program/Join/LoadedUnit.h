// What a unit's module is like once it is loaded, which a link at load time must agree with.

#pragma once

#include "ptxopt/Program/Join/FunctionValues.h"

namespace ptxopt {

/// A way in which a call can get to a function.
struct KnownTarget {
  /// The vtable, or the host's version of the function. It has no name if there is neither.
  HostSymbol holder;
  /// The index of its unit in the file, and its name. Empty for the vtable as such.
  std::string function = {};

  auto operator<=>(const KnownTarget &) const = default;
};

struct LoadedUnit {
  /// By UnitCode::sourcesKey.
  std::map<std::string, FunctionValues::Table> values;
  /// The rest is empty unless the file's link has built the unit anew.
  std::set<KnownTarget> targets;
  /// Its variables and vtables, in the order in which its table of places has their addresses.
  std::vector<HostSymbol> places;
  /// By the name of each vtable that lies in one variable with the others.
  std::map<std::string, uint64_t> vtableOffsets;
};

/// What a link at load time adds to its plan.
struct LoadTimeLink {
  /// For each unit of all files.
  std::vector<LoadedUnit> units;
  /// The one that gets a new module, for this GPU.
  size_t unit = 0;
  Architecture gpu;
};

} // namespace ptxopt
