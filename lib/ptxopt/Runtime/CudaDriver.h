/* The few calls of the CUDA driver that the library makes. They are looked up at run time, so the
 * library builds with no toolkit and runs with no driver. */

#pragma once

#include "ptxopt/Runtime/runtime.h"

#include <stdbool.h>

/* Each returns a CUresult, which is 0 for success. Handles are `void *`. */
#define PTXOPT_DRIVER_CALLS(CALL)                                                                  \
  CALL(cuGetErrorString, "", int, const char **)                                                   \
  CALL(cuDeviceGetCount, "", int *)                                                                \
  CALL(cuDevicePrimaryCtxGetState, "", int, unsigned *, int *)                                     \
  CALL(cuDevicePrimaryCtxRetain, "", void **, int)                                                 \
  CALL(cuDevicePrimaryCtxRelease, "_v2", int)                                                      \
  CALL(cuCtxPushCurrent, "_v2", void *)                                                            \
  CALL(cuCtxPopCurrent, "_v2", void **)                                                            \
  CALL(cuCtxGetId, "", void *, unsigned long long *)                                               \
  CALL(cuCtxGetDevice, "", int *)                                                                  \
  CALL(cuModuleLoadData, "", void **, const void *)                                                \
  CALL(cuModuleUnload, "", void *)                                                                 \
  CALL(cuModuleGetGlobal, "_v2", uint64_t *, size_t *, void *, const char *)                       \
  CALL(cuModuleGetFunction, "", void **, void *, const char *)                                     \
  CALL(cuFuncGetModule, "", void **, void *)                                                       \
  CALL(cuMemAlloc, "_v2", uint64_t *, size_t)                                                      \
  CALL(cuMemFree, "_v2", uint64_t)                                                                 \
  CALL(cuMemcpyDtoHAsync, "_v2", void *, uint64_t, size_t, void *)                                 \
  CALL(cuStreamCreate, "", void **, unsigned)                                                      \
  CALL(cuStreamSynchronize, "", void *)                                                            \
  CALL(cuStreamDestroy, "_v2", void *)                                                             \
  CALL(cuThreadExchangeStreamCaptureMode, "", int *)                                               \
  CALL(cuLaunchKernel, "", void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,     \
       unsigned, void *, void **, void **)                                                         \
  CALL(cuPointerGetAttributes, "", unsigned, const int *, void **, uint64_t)

typedef struct CudaDriver {
#define PTXOPT_DECLARE(name, suffix, ...) int (*(name))(__VA_ARGS__);
  PTXOPT_DRIVER_CALLS(PTXOPT_DECLARE)
#undef PTXOPT_DECLARE
  /* Null before CUDA 12.3. */
  int (*cuFuncGetName)(const char **, void *);
} CudaDriver;

/* The driver, if the program has loaded it and it has all the calls, as from CUDA 12.0 on. */
const CudaDriver *ptxoptLoadedDriver(void);

/* Turns a CUresult or a cudaError_t, which share their numbers, into a status. */
PtxoptStatus ptxoptCheckCuda(int result, const char *action);

/* Work that neither waits for the program's streams nor breaks their capture into a graph. */
typedef struct SideStream {
  const CudaDriver *driver;
  void *handle;
  int outerCaptureMode;
} SideStream;

/* Close the stream only if this succeeds. */
PtxoptStatus ptxoptOpenStream(SideStream *stream);
void ptxoptCloseStream(SideStream *stream);
PtxoptStatus ptxoptReadDevice(const SideStream *stream, void *buffer, uint64_t address,
                              size_t size);
