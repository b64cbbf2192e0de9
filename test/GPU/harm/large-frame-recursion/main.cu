// The kernel's own frame is larger than the default stack, and it can reach a recursion.
#include "../../check.h"
__device__ int walk(int depth);
__device__ int (*step)(int) = walk;
__device__ int walk(int depth) { return depth ? 3 * step(depth - 1) : 1; }
__global__ void run(int *out, int depth) {
  int cells[700];
  for (int i = 0; i < 700; ++i)
    cells[i] = i * (depth + 1);
  out[threadIdx.x] = cells[699 - threadIdx.x] + (depth ? step(depth) : 0);
}
int main() {
  int *out = deviceArray<int>(32);
  run<<<1, 32>>>(out, 0);
  expect("cells", out, 32, [](int i) { return 699 - i; });
  return pass();
}
