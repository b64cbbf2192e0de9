// What a host object has only because of ptxopt's requests (see Host/Source/HostRequests.h).

#pragma once

#include "ptxopt/Binary/ElfFile.h"

#include "llvm/ADT/StringSet.h"

namespace ptxopt {

// Each takes an object with a section for each function and variable.

Expected<llvm::StringSet<>> findRequestedSymbols(const ElfFile &object);

/// The object, changed so that it links wherever it would without the requests. What only they
/// need from other files becomes weak. The type information that they alone define is withdrawn,
/// since another file may have another class of the same name.
Expected<std::string> withHarmlessRequests(const ElfFile &object);

} // namespace ptxopt
