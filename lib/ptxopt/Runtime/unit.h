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

/* Keeps a failure of ours from the program's next cudaGetLastError. */
static inline int ptxoptHideError(cudaError_t pending, cudaError_t result) {
  if (result != cudaSuccess && pending == cudaSuccess)
    cudaGetLastError();
  return result;
}

static int ptxoptUnitFindAnchor(void **address) {
  cudaError_t pending = cudaPeekAtLastError();
  return ptxoptHideError(pending, cudaGetSymbolAddress(address, __ptxopt_anchor));
}

static int ptxoptUnitFindKernel(const void *stub, void **function) {
  cudaError_t pending = cudaPeekAtLastError();
  return ptxoptHideError(pending,
                         cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t *>(function), stub));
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
