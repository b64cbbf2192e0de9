// nvcc: -rdc=true
// The kernel needs more than the default stack. Another file has a recursion that fits its call.
#include "../../check.h"
__device__ int large(int x) {
  volatile int table[700];
  for (int i = 0; i < 700; ++i)
    table[i] = i + x;
  return table[5 * x];
}
__device__ int (*op)(int) = large;
__global__ void apply(int *out) { *out = op(3); }
void runFibonacci(int *out);
int main() {
  int *out = deviceArray<int>(2);
  apply<<<1, 1>>>(out);
  runFibonacci(out + 1);
  expect("results", out, 2, [](int i) { return i ? 55 : 18; });
  return pass();
}
