// The records of all the files of a process, as one program.
//
// A name means what the host's loader has made of it. So two plugins may each have a class `Model`,
// and an inline function that the program exports is one function for all of them. Only types are
// the same by their names alone, as they are for the host's `dynamic_cast`.

#pragma once

#include "ptxopt/Program/Libraries/LibraryRecord.h"
#include "ptxopt/Program/Libraries/LinkRequest.h"

namespace ptxopt {

struct LoadedFiles {
  /// `facts` refers to these two.
  std::vector<UnitRecord> units;
  std::vector<std::optional<HostTypes>> types;
  ProgramFacts facts;
  /// For each Unit, and the index among those of the one that is to be linked.
  std::vector<LoadedUnit> loadedUnits;
  size_t linkedUnit = 0;
  /// Those of that unit's file.
  PassFlags flags;
  /// Where the loader finds the address of each symbol and place.
  std::map<HostSymbol, LinkAnswer::Value> sources;

  static Expected<LoadedFiles> read(const LinkRequest &request);
};

} // namespace ptxopt
