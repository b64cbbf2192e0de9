// nvcc leaves the array of extra arguments out of a call that has none. Both forms reach a
// variadic function, and neither gives an ordinary function more than it declares.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world --remarks %t.ptx -o %t.closed.ptx 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=CODE < %t.closed.ptx
// RUN: ptxas -arch=sm_90 %t.closed.ptx -o %t.cubin
// RUN: %ptxopt -pass=guard-calls --closed-world %t.ptx -o %t.guarded.ptx
// RUN: FileCheck %s --check-prefix=CODE < %t.guarded.ptx
// RUN: ptxas -arch=sm_90 %t.guarded.ptx -o %t.cubin
// RUN: %ptxopt -pass=expose-fnaddr,optimize --emit=cubin %t.ptx -o %t.cubin

#include <cstdarg>

__device__ int sum(int count, ...) {
  va_list rest;
  va_start(rest, count);
  int total = 1000;
  while (count--)
    total += va_arg(rest, int);
  va_end(rest);
  return total;
}
__device__ int twice(int x) { return 2 * x; }
__device__ int (*reduce)(int, ...) = sum;
__device__ int (*plain)(int) = twice;

// CHECK-COUNT-2: call promoted to 'sum(int, ...)'
// CHECK:         'sum(int, ...)' not inlined into 'both(int*)'
// CODE:          .entry _Z4both
// CODE-DAG:      _Z3sumiz, (param0);
// CODE-DAG:      _Z3sumiz, (param0, param1);
__global__ void both(int *out) {
  out[0] = reduce(0);
  out[1] = reduce(2, 3, 4);
}
