#include "ptxopt/Loader/CudaDriver.h"

#include <atomic>
#include <dlfcn.h>

namespace ptxopt::loader {

void *findDriverCall(const char *name) {
  // A thread that waits for the system's loader must not make others wait for it.
  static std::atomic<void *> driver;
  if (!driver)
    driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver ? dlsym(driver, name) : nullptr;
}

} // namespace ptxopt::loader
