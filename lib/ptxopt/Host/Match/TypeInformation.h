// Reads the run-time type information of the Itanium C++ ABI from the host's object code.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Binary/ElfFile.h"
#include "ptxopt/Host/Match/EntityKeys.h"

namespace ptxopt {

/// The local symbols belong to `unit`. That is empty for a linked file, which was linked with
/// `--emit-relocs` and whose file-local types are left out.
Expected<HostTypes> readHostTypes(const ElfFile &file, ArrayRef<ElfSymbol> symbols,
                                  const EntityKeys &keys, StringRef unit);

} // namespace ptxopt
