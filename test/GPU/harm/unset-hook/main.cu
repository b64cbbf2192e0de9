// A launch takes all the shared memory. Its hook is not set, and the host takes the address of a
// function with shared memory only to call that itself.
#include "../../check.h"
extern __shared__ int cells[];
__host__ __device__ int staged(int x) {
#ifdef __CUDA_ARCH__
  __shared__ int buffer[64];
  buffer[threadIdx.x] = x;
  __syncthreads();
  x = buffer[31 - threadIdx.x];
#endif
  return x;
}
__global__ void run(int (*hook)(int), int *out) {
  cells[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = hook ? hook(cells[0]) : cells[threadIdx.x];
}
int main() {
  int (*volatile onHost)(int) = staged;
  int *out = deviceArray<int>(32);
  run<<<1, 32, 48 * 1024>>>(nullptr, out);
  expect("out", out, 32, onHost);
  return pass();
}
