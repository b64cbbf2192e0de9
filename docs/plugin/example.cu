// Reads the counters that the count-calls plugin adds.

#include <cstdio>
#include <cuda.h>
#include <string>

__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int (*steps[])(int) = {twice, square};
__device__ int sink;

__device__ __noinline__ int apply(int step, int x) { return steps[step % 2](x); }

extern "C" __global__ void once() { sink = steps[threadIdx.x % 2](3); }
extern "C" __global__ void loop(int count) {
  for (int i = 0; i < count; ++i)
    sink = apply(i, sink);
}

static bool report(const void *kernel, const std::string &name) {
  cudaFunction_t function;
  CUmodule module;
  CUdeviceptr counter;
  unsigned long long calls;
  if (cudaGetFuncBySymbol(&function, kernel) || cuFuncGetModule(&module, function) ||
      cuModuleGetGlobal(&counter, nullptr, module, ("__ptxopt_calls_" + name).c_str()) ||
      cuMemcpyDtoH(&calls, counter, sizeof calls))
    return false;
  std::printf("%s: %llu indirect calls\n", name.c_str(), calls);
  return true;
}

int main() {
  once<<<2, 32>>>();
  loop<<<2, 32>>>(10);
  return report((const void *)once, "once") && report((const void *)loop, "loop") ? 0 : 1;
}
