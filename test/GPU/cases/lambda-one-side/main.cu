// A macro adds a lambda on the device side only, on the line of the lambda that the host takes.
#include "../../check.h"
using Op = int (*)(int);
#ifdef __CUDA_ARCH__
#define FAST_PATH(when, ...)                                                                       \
  if (when)                                                                                        \
    return __VA_ARGS__;
#else
#define FAST_PATH(when, ...)
#endif
__host__ __device__ inline Op pick(bool fast) {
  FAST_PATH(fast, [](int x) { return x + 1000; }) return [](int x) { return x * 2; };
}
__global__ void apply(Op op, int *out) { out[threadIdx.x] = op(threadIdx.x); }
int main() {
  int *out = deviceArray<int>(8);
  apply<<<1, 8>>>(pick(false), out);
  expect("doubled", out, 8, [](int i) { return i * 2; });
  return pass();
}
