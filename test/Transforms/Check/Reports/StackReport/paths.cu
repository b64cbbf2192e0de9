// clang-format off
// REQUIRES: nvcc
// RUN: nvcc -ptx -arch=sm_80 -lineinfo %s -o %t.ptx
// RUN: %ptxopt --closed-world -pass=stack-report %t.ptx > %t.txt
// RUN: FileCheck %s --check-prefix=BOUNDED < %t.txt
// RUN: FileCheck %s --check-prefix=CYCLE < %t.txt
// RUN: FileCheck %s --check-prefix=OMITTED < %t.txt
// RUN: %ptxopt -pass=stack-report %t.ptx | grep 'not counted: targets of indirect calls in other'
// RUN: %{status} 1 ptxopt --cuda-path=%t.absent -pass=stack-report %t.ptx 2>&1 | grep ptxas

#include <cstdio>

template <int Bytes> __device__ int use(int n) {
  volatile char scratch[Bytes];
  scratch[n % Bytes] = 1;
  return scratch[0];
}
__device__ int (*choices[])(int) = {use<100>, use<3000>, use<200>};

// BOUNDED:      kernel bounded(int*): [[#TOTAL:]] bytes
// BOUNDED-NEXT: [[#OWN:]]  bounded(int*)
// BOUNDED-NEXT: {{ }}[[#TOTAL-OWN]]  int use<3000>(int)  (through a pointer at {{.*}}paths.cu:[[#@LINE+1]])
__global__ void bounded(int *out) { *out = choices[*out](out[1]); }

// CYCLE:      kernel unbounded(int*): unbounded, [[#TURN:]] bytes for each turn of a cycle
// CYCLE-NEXT: unbounded(int*)
// CYCLE-NEXT: fibonacci(int)  (called at
// CYCLE-NEXT: cycle:
// CYCLE-NEXT: [[#TURN]]  fibonacci(int)  (called at {{.*}}paths.cu:[[#@LINE+1]])
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void unbounded(int *out) { *out = fibonacci(*out); }

// OMITTED:     kernel open(int):
// OMITTED-DAG: not counted: alloca in open(int)
// OMITTED-DAG: not counted: the external function vprintf
__global__ void open(int n) { printf("%p", alloca(n)); }
