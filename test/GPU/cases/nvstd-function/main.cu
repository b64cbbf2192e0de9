// The toolkit's own function wrapper, filled on the host in managed memory.
#include "../../check.h"
#include <new>
#include <nvfunctional>
using Callback = nvstd::function<int(int)>;
__host__ __device__ int cube(int x) { return x * x * x; }
__global__ void run(const Callback *callback, int *out) {
  out[threadIdx.x] = (*callback)(threadIdx.x);
}
int main(int argc, char **) {
  Callback *callbacks;
  CK(cudaMallocManaged(&callbacks, 2 * sizeof(Callback)));
  int offset = 40 + argc, *out = deviceArray<int>(32);
  new (callbacks) Callback(cube);
  new (callbacks + 1) Callback([=] __host__ __device__(int x) { return x + offset; });
  run<<<1, 32>>>(callbacks, out);
  expect("function", out, 32, cube);
  run<<<1, 32>>>(callbacks + 1, out);
  expect("lambda", out, 32, [=](int i) { return i + offset; });
  return pass();
}
