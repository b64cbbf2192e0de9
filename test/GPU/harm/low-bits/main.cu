// A word holds a function or a small integer, and a string serves as a tag. The host's compiler
// does not align functions unless it optimizes for speed.
#include "../../check.h"
#include <cstdint>
using Op = int (*)(int);
__host__ __device__ int next(int x) { return x + 1; }
__host__ __device__ int twice(int x) { return 2 * x; }
__host__ __device__ inline int square(int x) { return x * x; }
__host__ __device__ __attribute__((cold)) int thrice(int x) { return 3 * x; }
__host__ __device__ int onHost(int x) { return x + 7; }
__device__ Op table[] = {next, twice, square, thrice};
__device__ const char *const squareTag = "square";
template <class T> __device__ const char *typeTag() { return __PRETTY_FUNCTION__; }
__device__ const char *tags[2];

__device__ __noinline__ int evaluate(uintptr_t word) {
  return word & 7 ? int(word >> 3) : reinterpret_cast<Op>(word)(10);
}
__global__ void setTag() { tags[0] = squareTag, tags[1] = typeTag<int>(); }
__global__ void run(int *out, int one) {
  for (int i = 0; i < 4; i += one)
    out[i] = evaluate(reinterpret_cast<uintptr_t>(table[i]));
  out[4] = evaluate(42 * 8 + one);
  out[5] = tags[0] == squareTag && tags[1] == typeTag<int>();
}
int main() {
  Op copy[4];
  CK(cudaMemcpyFromSymbol(copy, table, sizeof copy));
  Op volatile op = onHost;
  int *out = deviceArray<int>(6);
  setTag<<<1, 1>>>();
  run<<<1, 1>>>(out, op(-6));
  const int want[] = {11, 20, 100, 30, 42, 1};
  expect("words", out, 6, [&](int i) { return want[i]; });
  return pass();
}
