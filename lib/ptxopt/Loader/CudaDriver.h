// The calls of CUDA's driver. The loader uses no runtime, since each file may have its own.

#pragma once

namespace ptxopt::loader {

/// Null if the driver lacks it.
void *findDriverCall(const char *name);

/// Returns whether the call succeeds.
template <class... Arguments> bool callDriver(const char *name, Arguments... arguments) {
  auto *function = reinterpret_cast<int (*)(Arguments...)>(findDriverCall(name));
  return function && function(arguments...) == 0;
}

} // namespace ptxopt::loader
