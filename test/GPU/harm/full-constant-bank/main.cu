// The program's constants leave no room for those that a pass adds.
#include "../../check.h"
__constant__ int weights[16384];
struct Law {
  __device__ virtual int at(int i) const = 0;
};
template <int slope> struct Linear : Law {
  __device__ int at(int i) const override { return slope * i + weights[16383 - i]; }
};
__global__ void build(Law **laws) {
  laws[0] = new Linear<2>;
  laws[1] = new Linear<3>;
}
__global__ void evaluate(Law **laws, int *out) {
  out[threadIdx.x] = laws[threadIdx.x % 2]->at(threadIdx.x);
}
int main() {
  int last = 50;
  CK(cudaMemcpyToSymbol(weights, &last, sizeof last, 16383 * sizeof(int)));
  Law **laws = deviceArray<Law *>(2);
  int *out = deviceArray<int>(32);
  build<<<1, 1>>>(laws);
  evaluate<<<1, 32>>>(laws, out);
  expect("law", out, 32, [](int i) { return (2 + i % 2) * i + (i ? 0 : 50); });
  return pass();
}
