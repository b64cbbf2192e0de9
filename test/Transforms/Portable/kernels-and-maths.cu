// The host launches kernels that the device has chosen, and hands it the maths library.
//
// REQUIRES: nvcc
// DEFINE: %{nvcc} = ptxopt-nvcc -arch=sm_90 -cudart shared %s -o %t
// RUN: %{nvcc} -pass=portable-calls,lint 2>&1 | count 0
// RUN: ptxopt-run %t | FileCheck %s
// RUN: %{nvcc} -pass=portable-calls,optimize -O2 -rdc=true
// RUN: ptxopt-run %t | FileCheck %s

#include <cmath>
#include <cstdio>

using Kernel = void (*)();
__global__ void plain() { printf("plain\n"); }
static __global__ void local() { printf("local\n"); }
template <int N> __global__ void instance() { printf("instance %d\n", N); }
__device__ Kernel table[] = {instance<1>, instance<2>};

__global__ void choose(Kernel *next, int which) {
  *next = which == 0 ? plain : which == 1 ? local : table[which - 2];
}

__global__ void apply(double (*f)(double), float (*g)(float, float), double (*h)(double, int)) {
  printf("%g %g %g\n", f(4), g(2, 3), h(3, 2));
}

int main() {
  Kernel *next;
  cudaMallocManaged(&next, sizeof *next);
  // CHECK:      plain
  // CHECK-NEXT: local
  // CHECK-NEXT: instance 1
  // CHECK-NEXT: instance 2
  for (int which = 0; which < 4; ++which) {
    choose<<<1, 1>>>(next, which);
    cudaDeviceSynchronize();
    (*next)<<<1, 1>>>();
    cudaDeviceSynchronize();
  }
  // CHECK-NEXT: 2 8 12
  apply<<<1, 1>>>(sqrt, powf, ldexp);
  return cudaDeviceSynchronize();
}
