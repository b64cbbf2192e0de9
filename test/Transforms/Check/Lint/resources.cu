// The findings that need figures from ptxas.

// clang-format off

// REQUIRES: nvcc
// RUN: nvcc -ptx -arch=sm_80 -lineinfo %s -o %t.ptx
// RUN: %ptxopt --closed-world -pass=lint %t.ptx -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning: --implicit-check-not=remark:
// RUN: %ptxopt --closed-world -pass=lint --remarks %t.ptx -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK --implicit-check-not="kernel 'heavy"
// RUN: %ptxopt --cuda-path=%t.absent -pass=lint %t.ptx -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO-PTXAS
// NO-PTXAS: with at least 512 bytes of stack

__device__ int ping(int), pong(int);
__device__ int (*players[2])(int) = {ping, pong};

// CHECK: resources.cu:[[#@LINE+4]]:{{[0-9]+}}: warning: this indirect call can recurse, with {{[5-7][0-9][0-9]}} bytes of stack for each turn of 'ping(int)' -> 'pong(int)' -> 'ping(int)' [recursion]
// CHECK: note: {{.*}}cudaLimitStackSize
#define PLAY volatile int scratch[64]; scratch[n & 63] = n; return n ? players[n & 1](n - 1) + scratch[0] : 0

__device__ int ping(int n) { PLAY; }
__device__ int pong(int n) { PLAY + 1; }

// A call of the same signature, through a table that does not lead back, is no recursion.
__device__ float leaf(float x) { return x * x; }
__device__ float (*leaves[1])(float) = {leaf};
__device__ float branch(float x) { return leaves[0](x) + 1; }
__device__ float (*branches[1])(float) = {branch};

__device__ void hungry(double *y, int rounds) {
  double v[40];
  for (int i = 0; i < 40; ++i)
    v[i] = y[i];
  while (rounds--)
#pragma unroll
    for (int i = 0; i < 40; ++i)
      v[i] += v[(i + 7) % 40] * v[(i + 19) % 40];
  for (int i = 0; i < 40; ++i)
    y[i] = v[i];
}
__device__ void (*source)(double *, int) = hungry;

__global__ void heavy(double *y, int rounds) { source(y, rounds); }

// REMARK: resources.cu:[[#@LINE+1]]: remark: kernel 'light(int*)' uses {{[0-9]+}} registers because of 'hungry(double*, int)', which it never calls
__global__ void light(int *out) { *out = players[0](*out) + branches[0](*out); }
