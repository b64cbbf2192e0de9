// The host picks a function of the maths library and hands it to a kernel.
#include "../../check.h"
#include <cmath>
__global__ void tabulate(double (*f)(double), int *out) {
  out[threadIdx.x] = lround(1000 * f(threadIdx.x / 8.0));
}
int main() {
  int *out = deviceArray<int>(32);
  double (*functions[])(double) = {sin, exp, sqrt};
  for (auto f : functions) {
    tabulate<<<1, 32>>>(f, out);
    expect("table", out, 32, [f](int i) { return lround(1000 * f(i / 8.0)); });
  }
  return pass();
}
