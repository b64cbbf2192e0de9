// A C++20 lambda with a template head, converted to a pointer on the host.
#include "../../check.h"
using Op = int (*)(int);
__host__ __device__ inline Op pick() {
  return []<class T>(T x) { return x * 7; };
}
__global__ void apply(Op op, int *out) { out[threadIdx.x] = op(threadIdx.x); }
int main() {
  int *out = deviceArray<int>(8);
  apply<<<1, 8>>>(pick(), out);
  expect("times seven", out, 8, [](int i) { return i * 7; });
  return pass();
}
