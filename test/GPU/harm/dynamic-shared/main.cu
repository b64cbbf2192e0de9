// A launch takes all the shared memory that its kernel leaves. Functions that it never calls, here
// and in another file, have some of their own, and that file asks for a larger alignment.
#include "../../check.h"
extern __shared__ int cells[];
__device__ int next(int i) { return cells[(i + 1) % 32]; }
__device__ __noinline__ int staged(int x) {
  __shared__ int buffer[32];
  buffer[threadIdx.x] = x;
  __syncthreads();
  return buffer[31 - threadIdx.x];
}
using Op = int (*)(int);
__global__ void choose(Op *op) { *op = next; }
__global__ void reverse(int *out) { out[threadIdx.x] = staged(threadIdx.x); }
__global__ void rotate(const Op *op, int *out) {
  __shared__ int offsets[4];
  offsets[threadIdx.x % 4] = 100;
  cells[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = (*op)(threadIdx.x) + offsets[threadIdx.x / 8];
}
void runOther(Op *op, int *out);
int main() {
  Op *op = deviceArray<Op>(1);
  int *out = deviceArray<int>(32);
  reverse<<<1, 32>>>(out);
  expect("reverse", out, 32, [](int i) { return 31 - i; });
  choose<<<1, 1>>>(op);
  rotate<<<1, 32, 48 * 1024 - 16>>>(op, out);
  expect("rotate", out, 32, [](int i) { return 100 + (i + 1) % 32; });
  runOther(op, out);
  expect("other", out, 32, [](int i) { return 7 + i; });
  return pass();
}
