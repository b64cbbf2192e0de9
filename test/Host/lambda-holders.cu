// A class that holds an extended __host__ __device__ lambda has one layout on both sides, since the
// front end pads the lambda. Calls of its members work.

// REQUIRES: nvcc
// DEFINE: %{nvcc} = ptxopt-nvcc -arch=sm_90 -cudart shared --extended-lambda %s -o %t
// RUN: %{nvcc} -Xptxas -pass=portable-calls
// RUN: ptxopt-run %t 0 | FileCheck %s
// RUN: ptxopt-run %t 1 | FileCheck %s
// RUN: ptxopt-run %t 2 | FileCheck %s
// RUN: ptxopt-run %t 3 | FileCheck %s
// RUN: %{nvcc} -O2 -rdc=true -Xptxas -pass=portable-calls,optimize
// RUN: ptxopt-run %t 0 | FileCheck %s
// RUN: ptxopt-run %t 3 | FileCheck %s
// CHECK: gives 42

#include <new>
#include <stdio.h>
#include <stdlib.h>

template <class F> struct Holder {
  F f;
  int after;
  static __host__ __device__ int call(void *self, int x) { return ((Holder *)self)->after + x; }
};
template <class T> struct Alias {
  using Type = T;
};
template <class F> struct Aliased {
  typename Alias<F>::Type f;
  int after;
};
template <class F> struct Erased {
  static __host__ __device__ int call(void *f, int x) { return (*(F *)f)(x); }
  static __host__ __device__ int viaCallee(void *self, int x) { return Holder<F>::call(self, x); }
  static __host__ __device__ int viaAlias(void *self, int x) {
    return ((typename Alias<Aliased<F>>::Type *)self)->after + x;
  }
};

using Call = int (*)(void *, int);
__global__ void show(Call call, void *state) { printf("gives %d\n", call(state, 40)); }

int main(int count, char **words) {
  auto add = [=] __host__ __device__(int x) { return x + count; };
  using F = decltype(add);
  void *state;
  cudaMallocManaged(&state, sizeof(Holder<F>));
  new (state) Holder<F>{add, 2};
  Call calls[] = {Erased<F>::call, Holder<F>::call, Erased<F>::viaCallee, Erased<F>::viaAlias};
  show<<<1, 1>>>(calls[atoi(words[1])], state);
  cudaDeviceSynchronize();
}
