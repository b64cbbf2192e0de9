// Finds out from x86-64 or AArch64 object code whose addresses the host takes, and its vtables.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Host/Match/EntityKeys.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt {

/// `object` was compiled with a section for each function, so that every address that it takes
/// has a relocation. Its local symbols belong to `unit`. nvcc gives the host a shadow of each
/// device variable, with the initializer if it is a template. Those of `deviceVariables` are passed
/// over.
Expected<HostProgram> readUnitFacts(const ElfFile &object, StringRef unit,
                                    const llvm::StringSet<> &deviceVariables = {});
/// For the names in such an object.
Expected<EntityKeys> readKeys(const ElfFile &object);

/// `file` was linked with `--emit-relocs`. This finds what plain C++ files do with the functions
/// and classes of CUDA files, and so leaves out file-local symbols where it can tell them.
Expected<HostProgram> readLinkedFacts(const ElfFile &file, bool isSharedLibrary);

/// The symbols that are local to the unit, in a fixed order.
std::vector<HostSymbol> localSymbols(const HostProgram &unit);

} // namespace ptxopt
