#include "ptxopt/Runtime/CudaDriver.h"

#include "ptxopt/Runtime/Failure.h"
#include "ptxopt/Runtime/LoadedFiles.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

enum { NonBlockingStream = 1, RelaxedCapture = 2 };

static bool loadDriver(CudaDriver *driver) {
  /* Never closed: the driver cannot be unloaded anyway. */
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  bool complete = library != NULL;
#define PTXOPT_LOOK_UP(name, suffix, ...)                                                          \
  complete = complete && (*(void **)&driver->name = dlsym(library, #name suffix)) != NULL;
  PTXOPT_DRIVER_CALLS(PTXOPT_LOOK_UP)
#undef PTXOPT_LOOK_UP
  if (complete)
    *(void **)&driver->cuFuncGetName = dlsym(library, "cuFuncGetName");
  return complete;
}

const CudaDriver *ptxoptLoadedDriver(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static CudaDriver driver;
  static atomic_bool isLoaded;
  /* Looking for a library that is not loaded searches the disk. */
  static atomic_ullong absentInGeneration;

  if (isLoaded)
    return &driver;
  unsigned long long generation = ptxoptLoaderGeneration();
  if (generation == absentInGeneration)
    return NULL;
  CudaDriver found;
  if (!loadDriver(&found)) {
    absentInGeneration = generation;
    return NULL;
  }
  pthread_mutex_lock(&mutex);
  if (!isLoaded)
    driver = found;
  isLoaded = true;
  pthread_mutex_unlock(&mutex);
  return &driver;
}

static PtxoptStatus failWithoutDriver(const char *action) {
  return ptxoptFail(PTXOPT_ERROR_CUDA, "cannot %s: no driver for CUDA 12 or later is loaded",
                    action);
}

PtxoptStatus ptxoptCheckCuda(int result, const char *action) {
  if (result == 0)
    return PTXOPT_SUCCESS;
  const CudaDriver *driver = ptxoptLoadedDriver();
  if (!driver)
    return failWithoutDriver(action);
  const char *text = NULL;
  driver->cuGetErrorString(result, &text);
  return ptxoptFail(PTXOPT_ERROR_CUDA, "cannot %s: %s (CUDA error %d)", action,
                    text ? text : "the CUDA runtime failed", result);
}

PtxoptStatus ptxoptOpenStream(SideStream *stream) {
  const CudaDriver *driver = ptxoptLoadedDriver();
  *stream = (SideStream){driver, NULL, RelaxedCapture};
  if (!driver)
    return failWithoutDriver("use the GPU");
  int result = driver->cuStreamCreate(&stream->handle, NonBlockingStream);
  if (result == 0)
    driver->cuThreadExchangeStreamCaptureMode(&stream->outerCaptureMode);
  return ptxoptCheckCuda(result, "use the current context");
}

void ptxoptCloseStream(SideStream *stream) {
  stream->driver->cuStreamDestroy(stream->handle);
  stream->driver->cuThreadExchangeStreamCaptureMode(&stream->outerCaptureMode);
}

PtxoptStatus ptxoptReadDevice(const SideStream *stream, void *buffer, uint64_t address,
                              size_t size) {
  int result = stream->driver->cuMemcpyDtoHAsync(buffer, address, size, stream->handle);
  if (result == 0)
    result = stream->driver->cuStreamSynchronize(stream->handle);
  return ptxoptCheckCuda(result, "read device memory");
}
