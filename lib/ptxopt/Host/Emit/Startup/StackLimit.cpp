// Start-up code: raises the stack limit that this file sets, by as much as passes have made its
// kernels' frames grow. Each wrapper is weak, so a user's own comes first.

#include <stddef.h>

#pragma GCC visibility push(default)
extern "C" {
int __real_cudaDeviceSetLimit(int limit, size_t value);
int __real_cudaDeviceGetLimit(size_t *value, int limit);
int cudaGetDevice(int *device);
int cudaPeekAtLastError();
int cudaGetLastError();
}
#pragma GCC visibility pop

#pragma GCC visibility push(hidden)

namespace __ptxopt_stack {

extern const size_t percent, extraBytes;

enum { stackLimit = 0, mostBytes = 1 << 20, alignment = 16, mostDevices = 64 };

/// What the driver last granted, in the high half, and what the program had asked for. A program
/// that reads the limit to set it again must not have it raised twice.
static unsigned long long *lastLimits() {
  static unsigned long long ofDevices[mostDevices];
  int device = 0;
  cudaGetDevice(&device);
  return ofDevices + device % mostDevices;
}

extern "C" __attribute__((weak)) int __wrap_cudaDeviceSetLimit(int limit, size_t value) {
  if (limit != stackLimit || value > mostBytes)
    return __real_cudaDeviceSetLimit(limit, value);
  unsigned long long asked = (value + alignment - 1) / alignment * alignment;
  size_t granted = 0;
  bool hadError = cudaPeekAtLastError();
  bool isRaised = !__real_cudaDeviceSetLimit(limit, (asked * percent + 99) / 100 + extraBytes) &&
                  !__real_cudaDeviceGetLimit(&granted, limit);
  __atomic_store_n(lastLimits(), (unsigned long long)granted << 32 | asked, __ATOMIC_RELAXED);
  if (isRaised)
    return 0;
  // The device may still have room for what was asked.
  if (!hadError)
    cudaGetLastError();
  return __real_cudaDeviceSetLimit(limit, value);
}

extern "C" __attribute__((weak)) int __wrap_cudaDeviceGetLimit(size_t *value, int limit) {
  int status = __real_cudaDeviceGetLimit(value, limit);
  if (status || limit != stackLimit)
    return status;
  unsigned long long last = __atomic_load_n(lastLimits(), __ATOMIC_RELAXED);
  if (*value && *value == last >> 32)
    *value = (unsigned)last;
  return 0;
}

} // namespace __ptxopt_stack

#pragma GCC visibility pop
