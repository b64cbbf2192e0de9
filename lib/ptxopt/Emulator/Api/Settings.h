// The environment variables by which ptxopt-run passes its options to the libraries that it loads.

#pragma once

namespace ptxopt::emulator::settings {

inline constexpr const char *passes = "PTXOPT_RUN_PASSES";
inline constexpr const char *architecture = "PTXOPT_RUN_ARCH";
inline constexpr const char *threads = "PTXOPT_RUN_THREADS";
/// "text" or "json", if calls are traced.
inline constexpr const char *traceFormat = "PTXOPT_RUN_TRACE";
inline constexpr const char *traceFile = "PTXOPT_RUN_TRACE_FILE";

} // namespace ptxopt::emulator::settings
