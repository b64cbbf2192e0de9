// A shared library with its own copies of the CUDA runtime and of ptxopt's.

#include <ptxopt/runtime.h>

__global__ void pluginKernel(int *out) { *out = 3; }

extern "C" uint64_t pluginKernelAddress() {
  PtxoptFunction function = {};
  ptxoptFindFunctionOf(ptxoptProgram(), reinterpret_cast<const void *>(pluginKernel), &function);
  return function.address;
}
