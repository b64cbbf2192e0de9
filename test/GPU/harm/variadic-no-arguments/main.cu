// A variadic function called through a pointer, with and without extra arguments.
#include "../../check.h"
#include <cstdarg>
__device__ int sum(int count, ...) {
  va_list rest;
  va_start(rest, count);
  int total = 1000;
  while (count--)
    total += va_arg(rest, int);
  va_end(rest);
  return total;
}
__device__ int (*reduce)(int, ...) = sum;
__global__ void both(int *out) {
  out[0] = reduce(0);
  out[1] = reduce(2, 3, 4);
}
int main() {
  int *out = deviceArray<int>(2);
  both<<<1, 1>>>(out);
  expect("sum", out, 2, [](int i) { return 1000 + 7 * i; });
  return pass();
}
