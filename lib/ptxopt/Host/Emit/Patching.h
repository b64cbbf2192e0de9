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

/// Where a fat binary has a placeholder, in a cubin or as text in PTX.
struct PlaceholderUse {
  size_t offset;
  bool isText;
  const HostValue *value;
};
Expected<std::vector<PlaceholderUse>> findPlaceholders(StringRef fatbin,
                                                       const std::map<uint64_t, HostValue> &values);

/// What a link at load time needs besides: these symbols, and so many bytes of unique addresses.
struct SharedAddresses {
  ArrayRef<HostSymbol> symbols;
  int64_t uniqueSize = 0;
};

/// Startup/Patcher.cpp, with `__ptxopt::tables` for the bytes of `fatbin`. More fat binaries may
/// follow the first.
///
/// `locals` lists localSymbols() for each unit, if the code is not compiled as part of that unit.
Expected<std::string> patchingSource(StringRef fatbin, const std::map<uint64_t, HostValue> &values,
                                     const std::map<std::string, std::vector<HostSymbol>> &locals,
                                     const SharedAddresses &shared = {});

} // namespace ptxopt
