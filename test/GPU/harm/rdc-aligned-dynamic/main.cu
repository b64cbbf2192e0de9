// Two kernels call a function that uses dynamic memory, and a third aligns its own more strictly.
// nvcc: -rdc=true
#include "../../check.h"
using Op = int (*)(int);
constexpr int bytes = 40000;
__device__ __noinline__ int scratch(int index) {
  extern __shared__ volatile int dynamic[];
  dynamic[index] = 42;
  return dynamic[index];
}
__device__ Op op = scratch;
__global__ void first(int *out) { *out = op(1); }
__global__ void wide(int *out) { *out = op(bytes / sizeof(int) - 1); }
__global__ void tiled(int *out, int one) {
  extern __shared__ __align__(128) volatile int aligned[];
  __shared__ volatile int tile[8000];
  tile[one] = 40;
  aligned[one] = 2;
  *out = tile[one] + aligned[one];
}
int main() {
  int *out = deviceArray<int>(3);
  first<<<1, 1, 8>>>(out);
  wide<<<1, 1, bytes>>>(out + 1);
  tiled<<<1, 1, 8>>>(out + 2, 1);
  expect("answers", out, 3, [](int) { return 42; });
  return pass();
}
