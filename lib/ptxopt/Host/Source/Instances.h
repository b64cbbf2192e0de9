// The instances of device templates that only plain C++ files name. No unit has their device code
// until it is compiled with an explicit instantiation.

#pragma once

#include "ptxopt/Host/Source/SourceTokens.h"

#include <set>

namespace ptxopt {

/// The plain names of the `__host__ __device__` functions of the templates in the user's headers,
/// as slotName has them. `mainFile` is the source that nvcc was given.
std::set<std::string> findSharedTemplates(const SourceTokens &tokens, StringRef mainFile);

/// The explicit instantiation that makes a function, from its mangled name. Empty if it is no
/// instance, or has an argument that no other file can name.
std::string instantiationOf(StringRef function);

/// Those of the lines that have only words of the source, and so no type of another file.
std::string keepWhatIsDeclared(StringRef instantiations, StringRef source);

/// Holds such lines, for a compilation that the link starts.
inline constexpr const char *instancesVariable = "PTXOPT_INSTANCES";
/// And the id that the unit had under -rdc, which may hold a process id and is part of its names.
inline constexpr const char *moduleIdVariable = "PTXOPT_MODULE_ID";

} // namespace ptxopt
