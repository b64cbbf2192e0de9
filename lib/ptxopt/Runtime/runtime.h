/* The C API of ptxopt's runtime library: device functions and pointers, seen from the host.
 *
 * All calls are thread-safe. They answer for the calling thread's CUDA context, and leave no CUDA
 * error behind. Names stay valid for as long as the library is loaded. */

#pragma once

#include "fnaddr.h"
#include "unit.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum PtxoptStatus {
  PTXOPT_SUCCESS = 0,
  PTXOPT_ERROR_INVALID_ARGUMENT = 1,
  PTXOPT_ERROR_OUT_OF_MEMORY = 2,
  /* There is no driver or no GPU, or a CUDA call failed. */
  PTXOPT_ERROR_CUDA = 3,
  /* The code was not built with -pass=expose-fnaddr. */
  PTXOPT_ERROR_NO_TABLE = 4,
  /* A table is damaged, or newer than this library. */
  PTXOPT_ERROR_BAD_TABLE = 5,
  PTXOPT_ERROR_NOT_FOUND = 6,
  PTXOPT_ERROR_AMBIGUOUS = 7,
  /* The function exists but has no address, as a kernel under JIT. */
  PTXOPT_ERROR_NO_ADDRESS = 8
} PtxoptStatus;

/* Says why the calling thread's last failed call failed. Valid until its next call. */
const char *ptxoptLastError(void);

struct CUmod_st;

/* Where to look. Make one with ptxoptProgram or ptxoptModule. */
typedef struct PtxoptScope {
  struct CUmod_st *module;
  const PtxoptUnit *unit;
} PtxoptScope;

/* The .cu files of the program and its libraries. A name in the calling file hides the others. */
static inline PtxoptScope ptxoptProgram(void) {
  PtxoptScope scope = {NULL, PTXOPT_THIS_UNIT};
  return scope;
}

/* A CUmodule of the current context. */
static inline PtxoptScope ptxoptModule(struct CUmod_st *module) {
  PtxoptScope scope = {module, NULL};
  return scope;
}

typedef struct PtxoptFunction {
  const char *name;
  const char *demangledName;
  /* PTXOPT_KERNEL or PTXOPT_DEVICE_FUNCTION. */
  PtxoptSymbolKind kind;
  /* 0 in a list, for a function that has none. */
  uint64_t address;
  /* Of the machine code. It is 0 under JIT, where an address serves only for calls. */
  uint64_t size;
} PtxoptFunction;

/* `name` is mangled, or is written as "ns::f", "ns::f<int>" or "ns::f(int, float*)". */
PtxoptStatus ptxoptFindFunction(PtxoptScope scope, const char *name, PtxoptFunction *function);

/* `pointer` is what the name of a __global__ or __device__ function gives in host code. For the
 * latter, the file that defines it must not be stripped. */
PtxoptStatus ptxoptFindFunctionOf(PtxoptScope scope, const void *pointer, PtxoptFunction *function);

/* Sets `count` to the number of functions, and gives the first `capacity` in order of address. */
PtxoptStatus ptxoptListFunctions(PtxoptScope scope, PtxoptFunction *functions, size_t capacity,
                                 size_t *count);

/* The function whose machine code holds `address`. `offset` may be null. */
PtxoptStatus ptxoptFunctionAt(PtxoptScope scope, uint64_t address, PtxoptFunction *function,
                              uint64_t *offset);

/* Copies machine code, all from one function, to the host. This launches a kernel. */
PtxoptStatus ptxoptCopyCode(PtxoptScope scope, uint64_t address, void *buffer, size_t size);

typedef enum PtxoptPlaceKind {
  PTXOPT_PLACE_NULL = 0,
  PTXOPT_PLACE_UNMAPPED = 1,
  PTXOPT_PLACE_HOST_HEAP = 2,
  PTXOPT_PLACE_HOST_STACK = 3,
  PTXOPT_PLACE_HOST_DATA = 4,
  PTXOPT_PLACE_HOST_CODE = 5,
  PTXOPT_PLACE_PINNED = 6,
  PTXOPT_PLACE_MANAGED = 7,
  PTXOPT_PLACE_DEVICE_MEMORY = 8,
  PTXOPT_PLACE_DEVICE_VARIABLE = 9,
  PTXOPT_PLACE_CONSTANT_VARIABLE = 10,
  PTXOPT_PLACE_DEVICE_CODE = 11
} PtxoptPlaceKind;

typedef struct PtxoptPlace {
  PtxoptPlaceKind kind;
  /* The ordinal of the device, or -1. */
  int device;
  /* Of the symbol or the CUDA allocation, or else of the host's mapping. */
  uint64_t base;
  uint64_t size;
  /* From `base` to the pointer. */
  uint64_t offset;
  /* Of the symbol, or null. */
  const char *name;
  const char *demangledName;
} PtxoptPlace;

/* Says where any value leads. It touches no memory there, needs no GPU, and makes no context. */
PtxoptPlace ptxoptWhere(PtxoptScope scope, const void *pointer);

/* Writes text such as "device code f(int)+0x20", and returns what snprintf does. */
int ptxoptDescribe(const PtxoptPlace *place, char *buffer, size_t size);

#ifdef __cplusplus
}
#endif
