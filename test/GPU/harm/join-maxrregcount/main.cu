// The second file is built with -maxrregcount=64, so that its kernel can have 1024 threads.
#include "../../check.h"
__device__ float halve(float x) { return x / 2; }
__device__ float (*scale)(float) = halve;
__global__ void small(int *out) { *out = scale(84); }
void runWide(int *out);
int main() {
  int *out = deviceArray<int>(1024);
  small<<<1, 1>>>(out);
  expect("small", out, 1, [](int) { return 42; });
  runWide(out);
  expect("wide", out, 1024, [](int) { return 48 * 47 / 2; });
  return pass();
}
