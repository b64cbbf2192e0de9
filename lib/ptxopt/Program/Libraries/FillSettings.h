// The variables through which ptxopt-link has the loader fill the cache, in place of a program's
// `main`.

#pragma once

namespace ptxopt::fill {

/// Compute capabilities, as in "80,90".
inline constexpr const char *gpus = "PTXOPT_FILL_GPUS";
/// Set if the plugins are loaded with RTLD_GLOBAL. They are the program's arguments.
inline constexpr const char *isGlobal = "PTXOPT_FILL_GLOBAL";

} // namespace ptxopt::fill
