// Two hierarchies have the same names, and only one has other slots on the host. The host's
// pointers to the members of one say nothing of the other.

// REQUIRES: nvcc
// RUN: ptxopt-nvcc -arch=sm_90 -cudart shared -pass=portable-calls %s -o %t
// RUN: ptxopt-run %t | FileCheck %s
// CHECK:      1 2
// CHECK-NEXT: 3 4

#include <stdio.h>

namespace v1 {
struct Base {
#ifndef __CUDA_ARCH__
  virtual void print() {}
#endif
  __host__ __device__ virtual int first() { return 1; }
  __host__ __device__ virtual int second() { return 2; }
};
} // namespace v1

namespace v2 {
struct Base {
  __host__ __device__ virtual int first() { return 3; }
  __host__ __device__ virtual int second() { return 0; }
};
namespace {
struct Derived : Base {
  __host__ __device__ int second() override { return 4; }
};
} // namespace
} // namespace v2

template <class Base> struct Methods {
  int (Base::*a)(), (Base::*b)();
};
template <class T, class Base> __global__ void call(Methods<Base> methods) {
  T object;
  printf("%d %d\n", (object.*methods.a)(), (object.*methods.b)());
}

int main() {
  call<v1::Base, v1::Base><<<1, 1>>>({&v1::Base::first, &v1::Base::second});
  call<v2::Derived, v2::Base><<<1, 1>>>({&v2::Base::first, &v2::Base::second});
  return cudaDeviceSynchronize();
}
