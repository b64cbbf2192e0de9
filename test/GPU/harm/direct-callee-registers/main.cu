// The heavy function is only ever called directly, so the kernel of 1024 threads does not pay for
// it.
#include "../../check.h"
#include "../relax.h"
__device__ __noinline__ int relax(int rounds) { return relaxInRegisters(rounds); }
__global__ void narrow(int *out) { *out = relax(threadIdx.x); }
__device__ int inc(int x) { return x + 1; }
__device__ int (*step)(int) = inc;
__global__ void wide(int *out) { out[threadIdx.x] = step(threadIdx.x); }
int main() {
  int *out = deviceArray<int>(1024);
  narrow<<<1, 1>>>(out);
  expect("narrow", out, 1, [](int) { return 48 * 47 / 2; });
  wide<<<1, 1024>>>(out);
  expect("wide", out, 1024, [](int i) { return i + 1; });
  return pass();
}
