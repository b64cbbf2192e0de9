// Type erasure in the style of C: an object points to a constant table of functions, which lies in
// host memory.
#include "../../check.h"
struct Ops {
  int (*apply)(int state, int x);
  int (*inverse)(int state, int x);
  int bias;
};
__host__ __device__ int add(int state, int x) { return x + state; }
__host__ __device__ int subtract(int state, int x) { return x - state; }
__host__ __device__ int multiply(int state, int x) { return x * state; }
__host__ __device__ int divide(int state, int x) { return x / state; }
static const Ops shiftOps = {add, subtract, 1000}, scaleOps = {multiply, divide, 2000};
struct Map {
  const Ops *ops;
  int state;
};
__global__ void run(Map map, int *out) {
  out[threadIdx.x] = map.ops->apply(map.state, threadIdx.x) + map.ops->bias;
}
int main() {
  int *out = deviceArray<int>(32);
  run<<<1, 32>>>(Map{&shiftOps, 5}, out);
  expect("shift", out, 32, [](int i) { return i + 1005; });
  run<<<1, 32>>>(Map{&scaleOps, 5}, out);
  expect("scale", out, 32, [](int i) { return 5 * i + 2000; });
  return pass();
}
