/* Lets the runtime library find the address table of the .cu file that includes this.
 *
 * ptxopt-nvcc includes it wherever it runs expose-fnaddr. It refers to no symbol of the library and
 * runs nothing at start-up. It leaves an ELF note, by which the library finds the units of whatever
 * files are loaded at the time. Each unit brings its own calls to the CUDA runtime, because every
 * shared library may have a private copy of that. */

#pragma once

typedef struct PtxoptUnit {
  /* Both return a cudaError_t. */
  /* Gives the device address of a variable that holds the address of the table, or 0. */
  int (*findAnchor)(void **address);
  /* Gives the CUfunction of a kernel's host stub. */
  int (*findKernel)(const void *stub, void **function);
} PtxoptUnit;

/* The note holds the distance to a PtxoptUnit, in 32 bits. Its type is the version of that. */
#define PTXOPT_UNIT_NOTE_NAME "ptxopt"
#define PTXOPT_UNIT_NOTE_TYPE 1
/* expose-fnaddr initializes each variable whose mangled name holds this. */
#define PTXOPT_UNIT_ANCHOR "__ptxopt_anchor"

#ifdef __CUDACC__

#include <cuda_runtime.h>

static __device__ unsigned long long __ptxopt_anchor;

/* These need no header, whose names might clash with the program's. */
extern "C" __attribute__((weak)) int ptxoptStartThread(unsigned long *, const void *,
                                                       void *(*)(void *),
                                                       void *) __asm__("pthread_create");
extern "C" __attribute__((weak)) int ptxoptJoinThread(unsigned long,
                                                      void **) __asm__("pthread_join");

/* A call of the CUDA runtime that leaves the program's last error as it is. */
struct __attribute__((visibility("hidden"))) PtxoptQuietCall {
  cudaError_t (*call)(void *result, const void *subject);
  void *result;
  const void *subject;
  int device;
  cudaError_t status;

  static void *rehearse(void *self) {
    PtxoptQuietCall &it = *static_cast<PtxoptQuietCall *>(self);
    it.status = cudaSetDevice(it.device);
    if (it.status == cudaSuccess)
      it.status = it.call(it.result, it.subject);
    return self;
  }

  cudaError_t run() {
    /* A failure would replace an error that the program has yet to read, but each thread has its
     * own. So the call is made here only if it has worked on another. */
    status = cudaPeekAtLastError();
    if (status != cudaSuccess) {
      unsigned long thread;
      if (cudaGetDevice(&device) == cudaSuccess && ptxoptStartThread && ptxoptJoinThread &&
          ptxoptStartThread(&thread, NULL, rehearse, this) == 0)
        ptxoptJoinThread(thread, NULL);
      return status == cudaSuccess ? call(result, subject) : status;
    }
    /* Any other failure, such as that of an earlier kernel, is the program's. */
    status = call(result, subject);
    if (status == cudaErrorInvalidDeviceFunction || status == cudaErrorInvalidSymbol ||
        status == cudaErrorSymbolNotFound || status == cudaErrorInvalidResourceHandle ||
        status == cudaErrorInvalidValue || status == cudaErrorNoKernelImageForDevice)
      cudaGetLastError();
    return status;
  }
};

static inline cudaError_t ptxoptCallQuietly(cudaError_t (*call)(void *, const void *), void *result,
                                            const void *subject) {
  PtxoptQuietCall quiet = {call, result, subject, 0, cudaSuccess};
  return quiet.run();
}

static cudaError_t ptxoptGetAnchor(void *address, const void *) {
  return cudaGetSymbolAddress(static_cast<void **>(address), __ptxopt_anchor);
}

static cudaError_t ptxoptGetKernel(void *function, const void *stub) {
  return cudaGetFuncBySymbol(static_cast<cudaFunction_t *>(function), stub);
}

static int ptxoptUnitFindAnchor(void **address) {
  return ptxoptCallQuietly(ptxoptGetAnchor, address, NULL);
}

static int ptxoptUnitFindKernel(const void *stub, void **function) {
  return ptxoptCallQuietly(ptxoptGetKernel, function, stub);
}

static PtxoptUnit ptxoptThisUnit __asm__("__ptxopt_unit")
    __attribute__((used)) = {ptxoptUnitFindAnchor, ptxoptUnitFindKernel};

#ifndef __CUDA_ARCH__
__asm__(".pushsection .note.ptxopt, \"a\", %note\n"
        ".balign 4\n"
        ".long 7, 4, 1\n"
        ".asciz \"" PTXOPT_UNIT_NOTE_NAME "\"\n"
        ".balign 4\n"
        ".long __ptxopt_unit - .\n"
        ".popsection");
#endif

#define PTXOPT_THIS_UNIT (&ptxoptThisUnit)
#else
#define PTXOPT_THIS_UNIT 0
#endif
