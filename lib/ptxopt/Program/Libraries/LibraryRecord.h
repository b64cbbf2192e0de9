// What a program or shared library tells a link at load time: its units, and what its own link has
// made of them. docs/reference/formats.md has the layout.

#pragma once

#include "ptxopt/Program/Join/LinkedCode.h"

namespace ptxopt {

struct LibraryRecord {
  /// Those that no other file can need, and those that were built without PTX, have no code.
  std::vector<UnitRecord> units;
  /// Those of its link.
  PassFlags flags;
  ProgramFacts facts;
  /// What its trial link has shown.
  std::optional<HostTypes> types;
  /// For each Unit.
  std::vector<LoadedUnit> loadedUnits;
  /// The functions that its device code calls and does not define.
  std::vector<HostSymbol> imports = {};
  /// Its start-up code has the address of each.
  std::vector<HostSymbol> symbols = {};
  /// Those of them that a file defines once, and not in each unit that uses them.
  std::set<std::string> strongSymbols = {};
  /// Whether a unit that matters was built without PTX. It is not stored.
  bool lacksPtx = false;

  static LibraryRecord create(const LinkedProgram &program, const PassFlags &flags,
                              const JoinPlan &plan, const LinkedCode &code);

  /// Whether a link at load time could take anything from it.
  bool servesOtherFiles() const;
  Expected<std::string> pack() const;
  static Expected<LibraryRecord> unpack(StringRef bytes);

  /// Visits each HostSymbol in it, which may be changed.
  void forEachSymbol(function_ref<void(HostSymbol &)> visit);
};

} // namespace ptxopt
