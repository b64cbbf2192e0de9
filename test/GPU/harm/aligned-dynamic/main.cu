// A kernel takes all the shared memory that is left, and another file aligns its own more strictly.
#include "../../check.h"
using Op = int (*)(int);
constexpr int rest = 48 * 1024 - 16;
__device__ int twice(int x) { return 2 * x; }
__device__ Op op = twice;
__global__ void apply(int *out) { *out = op(21); }
__global__ void full(int *out, int one) {
  extern __shared__ volatile char dynamic[];
  __shared__ volatile int few[4];
  few[one] = 40;
  dynamic[rest - one] = 2;
  *out = few[one] + dynamic[rest - one];
}
void runAligned(int *out);
int main() {
  int *out = deviceArray<int>(3);
  Op copy;
  CK(cudaMemcpyFromSymbol(&copy, op, sizeof copy));
  apply<<<1, 1>>>(out);
  full<<<1, 1, rest>>>(out + 1, 1);
  runAligned(out + 2);
  expect("answers", out, 3, [](int) { return 42; });
  return pass();
}
