// What the units and the trial link together say about the host side of a program.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Program/Join/ProgramTypes.h"
#include "ptxopt/Program/Units/UnitRecord.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <functional>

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
  bool isSharedLibrary = false;
  /// The symbols that neither the program nor the given ones reach. It costs a link.
  std::function<Expected<llvm::StringSet<>>(ArrayRef<std::string>)> findUnreached;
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
  /// What the host code of all units may do with an object. See VirtualCalls::called.
  std::set<std::string> hostCalls;

  /// The functions that the host has only for the pointers that the device takes.
  std::set<size_t> requestedFunctions;

  /// The source file of each function of `host` that an object with no device code defines.
  std::map<std::string, std::string> plainFiles;
  /// For each weak function, the units whose definition gave way to another.
  std::map<std::string, std::vector<size_t>> overridden;

  /// The functions that the file defines for other files, and those that the shared libraries with
  /// device code among its inputs define for it, with the path of each library.
  std::set<std::string> exported;
  llvm::StringMap<std::string> inLibraries;
  /// Whether it may call functions of files that its link has not seen.
  bool mayImportAny = false;

  // The rest is for a link at load time, which merges the facts of several files.

  /// For each function, the files that mean it by its name.
  std::vector<std::set<size_t>> files;
  /// By a file and the name of a function that its device code calls and does not define: the file
  /// in which the host's loader has found that name.
  std::map<std::pair<size_t, std::string>, size_t> imports;
  /// Files that do not see one another's symbols each have a `std::type_info` for a type. This
  /// leads from each further copy to the one that `typeid` gives.
  std::map<HostSymbol, HostSymbol> typeCopies;

  bool isNamedIn(size_t function, size_t file) const {
    return files.empty() || files[function].contains(file);
  }

  static Expected<ProgramFacts> merge(const LinkedProgram &program);
};

} // namespace ptxopt
