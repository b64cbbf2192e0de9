// A kernel of 1024 threads may use 64 registers. Another file, which it never meets, has a callee
// that needs far more.
#include "../../check.h"
__device__ int inc(int x) { return x + 1; }
__device__ int dec(int x) { return x - 1; }
__device__ int (*steps[])(int) = {inc, dec};
__global__ void wide(int *out, int which) { out[threadIdx.x] = steps[which](threadIdx.x); }
void runHeavy(int *out);
int main() {
  int *out = deviceArray<int>(1024);
  runHeavy(out);
  expect("heavy", out, 1, [](int) { return 48 * 47 / 2; });
  wide<<<1, 1024>>>(out, 1);
  expect("wide", out, 1024, [](int i) { return i - 1; });
  return pass();
}
