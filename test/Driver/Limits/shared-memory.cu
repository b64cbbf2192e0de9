// nvlink starts a function's dynamic memory at one offset in all kernels that may call it.
// REQUIRES: ptxas-13
// RUN: ptxopt-nvcc -arch=sm_90 -cubin -pass=expose-fnaddr %s -o %t.cubin 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning
// CHECK: warning: kernel 'wide(int*)' has 32000 more bytes of static shared memory
// RUN: ptxopt-nvcc -arch=sm_90 -cubin -pass=optimize %s -o %t.cubin 2>&1 | count 0
using Op = int (*)(int);
__device__ int scratch(int i) {
  extern __shared__ volatile int dynamic[];
  dynamic[i] = i;
  return dynamic[i] + 1;
}
__device__ Op op = scratch;
__global__ void tiled(int *out) {
  __shared__ volatile int tile[8000];
  tile[*out] = 3;
  *out = tile[1] + op(1);
}
__global__ void wide(int *out) { *out = op(9999); }
