// An extended lambda may capture a reference to a function. Stock nvcc launches no kernel for it.

// REQUIRES: nvcc
// DEFINE: %{nvcc} = ptxopt-nvcc -arch=sm_90 -cudart shared --extended-lambda %s -o %t
// RUN: %{nvcc} -Xptxas -pass=portable-calls
// RUN: ptxopt-run %t | FileCheck %s
// RUN: %{nvcc} -O2 -rdc=true -Xptxas -pass=portable-calls,optimize
// RUN: ptxopt-run %t | FileCheck %s

#include <stdio.h>

__host__ __device__ int square(int x) { return x * x; }
__host__ __device__ int negate(int x) { return -x; }
template <class Body> __global__ void show(Body body) { printf("gives %d\n", body(5)); }
template <class Body> struct Twice {
  Body body;
  __device__ int operator()(int x) const { return body(body(x)); }
};

template <class F> void forwarded(F &&f) {
  show<<<1, 1>>>([=] __device__(int x) { return f(x); });
}

template <class F, class G> void onBothSides(const F &f, int more, G &g) {
  show<<<1, 1>>>([=] __host__ __device__(int x) { return g(f(x)) + more; });
}

using Function = int(int);
void nested(Function &f, int (*g)(int)) {
  auto body = [=] __device__(int x) { return g(f(x)); };
  show<<<1, 1>>>(Twice<decltype(body)>{body});
}

int main() {
  // CHECK: gives 25
  forwarded(square);
  // CHECK-NEXT: gives -5
  forwarded(&negate);
  // CHECK-NEXT: gives 75
  onBothSides(square, 100, negate);
  // CHECK-NEXT: gives -625
  nested(square, negate);
  return cudaDeviceSynchronize();
}
