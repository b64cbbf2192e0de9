// The host code that gives a module the host's addresses before it is registered with CUDA.
//
// It copies the fat binary, which is not compressed, and writes each HostValue over its
// placeholders in the cubins and in the PTX. It makes no CUDA call, and every context that loads
// the module later gets the same values.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"

#include "llvm/Support/Error.h"

namespace ptxopt {

/// The linker's name for a unit's array of the addresses of its local symbols.
std::string localAddressesName(StringRef unit);
/// C++ that defines and declares an array of addresses. A symbol that is not there gives null.
std::string addressArraySource(StringRef name, ArrayRef<HostSymbol> symbols);

/// Startup/Patcher.cpp, with `__ptxopt::tables` for the bytes of `fatbin`. More fat binaries may
/// follow the first.
///
/// `locals` lists localSymbols() for each unit, if the code is not compiled as part of that unit.
Expected<std::string> patchingSource(StringRef fatbin, const std::map<uint64_t, HostValue> &values,
                                     const std::map<std::string, std::vector<HostSymbol>> &locals);

} // namespace ptxopt
