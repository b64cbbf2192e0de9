// Helpers that only make sense when inlined together: one declares a PTX register, and the others
// use it.
#include "../../check.h"
__device__ __forceinline__ void declareCarry() { asm volatile(".reg .u32 carry;"); }
__device__ __forceinline__ void setCarry(int x) { asm volatile("mov.u32 carry, %0;" ::"r"(x)); }
__device__ __forceinline__ int getCarry() {
  int x;
  asm volatile("mov.u32 %0, carry;" : "=r"(x));
  return x;
}
__device__ int twice(int x) { return 2 * x; }
__device__ int (*op)(int) = twice;
__global__ void run(int *out) {
  declareCarry();
  setCarry(threadIdx.x);
  out[threadIdx.x] = op(getCarry());
}
int main() {
  int *out = deviceArray<int>(32);
  run<<<1, 32>>>(out);
  expect("out", out, 32, [](int i) { return 2 * i; });
  return pass();
}
