// Kernels with no pointer have helpers in common. One layout of shared memory for all of them would
// not fit. Another kernel calls a function of a file with other options.
#include "../../check.h"
template <int n> __device__ __noinline__ int staged(int one) {
  __shared__ int tile[5000];
  tile[threadIdx.x] = n + one;
  __syncthreads();
  return tile[one - 1];
}
template <int a, int b> __global__ void pair(int *out, int one) {
  *out = 10 * staged<a>(one) + staged<b>(one);
}

__device__ __noinline__ int scratch(int index) {
  extern __shared__ volatile int dynamic[];
  dynamic[index] = index;
  return dynamic[index] + 1;
}
__global__ void tiled(int *out, int one) {
  __shared__ volatile int tile[8000];
  tile[one] = 3;
  *out = tile[one] + scratch(one);
}
__global__ void wide(int *out, int one) { *out = scratch(9999 * one); }

// Its memory must not count once for each kernel that calls it, in the one that calls a pointer.
__device__ __noinline__ int descend(int levels) {
  __shared__ volatile int notes[3500];
  notes[levels] = levels;
  return levels ? descend(levels - 1) + notes[levels] : 0;
}
template <int n> __global__ void total(int *out, int one) { *out = descend(n * one); }

using Op = int (*)(int);
__device__ int twice(int x) { return 2 * x; }
__device__ Op own = twice;
__global__ void apply(int *out) { *out = own(21); }
Op scaledPointer();

int main() {
  int *out = deviceArray<int>(9);
  Op copy;
  CK(cudaMemcpyFromSymbol(&copy, own, sizeof copy));
  CHECK(scaledPointer());
  pair<0, 1><<<1, 1>>>(out, 1);
  pair<1, 2><<<1, 1>>>(out + 1, 1);
  pair<2, 0><<<1, 1>>>(out + 2, 1);
  tiled<<<1, 1, 64>>>(out + 3, 1);
  wide<<<1, 1, 40000>>>(out + 4, 1);
  apply<<<1, 1>>>(out + 5);
  total<1><<<1, 1>>>(out + 6, 1);
  total<2><<<1, 1>>>(out + 7, 1);
  total<3><<<1, 1>>>(out + 8, 1);
  const int want[] = {12, 23, 31, 5, 10000, 42, 1, 3, 6};
  expect("sums", out, 9, [&](int i) { return want[i]; });
  return pass();
}
