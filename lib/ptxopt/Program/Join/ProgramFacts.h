// What the units and the trial link together say about the host side of a program.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Program/Join/ProgramTypes.h"
#include "ptxopt/Program/Units/UnitRecord.h"

#include "llvm/ADT/StringMap.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt {

/// What the trial link shows.
struct LinkedProgram {
  /// Those that were compiled with portable-calls.
  ArrayRef<UnitRecord> units;
  HostProgram facts = {};
  std::vector<ElfSymbol> symbols = {};
  /// The names that shared libraries can see.
  llvm::StringSet<> exported = {};
  /// The files that it read.
  ArrayRef<std::string> inputs = {};
};

/// The host side of the whole program. A symbol that several units name appears once.
struct ProgramFacts {
  HostProgram host;
  /// For each function, the units whose host code hands it out, in order.
  std::vector<std::vector<size_t>> users;
  std::map<std::string, std::vector<HostSymbol>> locals;
  /// Where each function with external linkage lies in the trial link.
  llvm::StringMap<uint64_t> externalFunctions;

  ProgramTypes types;
  /// The vtables through which host code may call an object that a kernel built.
  std::set<HostSymbol> calledOnHost;

  /// The functions that the host has only for the pointers that the device takes.
  std::set<size_t> requestedFunctions;

  /// The source file of each function of `host` that an object with no device code defines.
  llvm::StringMap<std::string> plainFiles;
  /// For each weak function, the units whose definition gave way to another.
  llvm::StringMap<std::vector<size_t>> overridden;

  static ProgramFacts merge(const LinkedProgram &program);
};

} // namespace ptxopt
