// A function passed by reference, as to a `template <class F> void forEach(F &&f)`, and captured by
// a device lambda.
#include "../../check.h"
__host__ __device__ int profile(int x) { return x * x + 1; }
template <class Body> __global__ void launch(Body body) { body(threadIdx.x); }
template <class F> void fill(int *out, F &&f) {
  launch<<<1, 32>>>([=] __device__(int i) { out[i] = f(i); });
}
int main() {
  int *out = deviceArray<int>(32);
  fill(out, profile);
  expect("profile", out, 32, profile);
  return pass();
}
