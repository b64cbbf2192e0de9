// Two files each have a static kernel of one name. Their lambdas get the same mangled names and are
// different functions.
#include "../../check.h"
static __global__ void fill(int *out, int which) {
  int (*ops[])(int) = {[](int x) { return x + 1; }, [](int x) { return x + 2; }};
  out[threadIdx.x] = ops[which](threadIdx.x);
}
void fillOther(int *out, int which);
int main() {
  int *out = deviceArray<int>(32);
  fill<<<1, 32>>>(out, 1);
  expect("main", out, 32, [](int i) { return i + 2; });
  fillOther(out, 1);
  expect("other", out, 32, [](int i) { return i * 20; });
  return pass();
}
