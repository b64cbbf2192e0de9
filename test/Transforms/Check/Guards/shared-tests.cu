// Many calls with the same many targets share their tests. A stop still names its own call, and the
// stack is checked on the way through the shared function.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -std=c++17 -ptx %s -o %t.ptx
// RUN: %ptxopt --closed-world --ignore-limits -pass=guard-calls %t.ptx -o %t.out
// RUN: grep -c 'call.* _Z4stepILi7E' %t.out | FileCheck %s --check-prefix=COPIES
// RUN: FileCheck %s --check-prefix=STACK < %t.out
// COPIES: {{^1$}}
// STACK:      stacksave
// STACK-NOT:  call
// STACK:      call {{.*}} __ptxopt_dispatch
//
// DEFINE: %{make} = ptxopt-nvcc -arch=sm_90 -std=c++17 -cudart shared %s -o %t
// RUN: %{make} -pass=guard-calls -Xptxas --ignore-limits && ptxopt-run %t | FileCheck %s
// RUN: %{make} -pass=guard-calls,optimize && ptxopt-run %t | FileCheck %s
// CHECK: sum 276
// CHECK: ptxopt: {{.*}} the call in '{{.*}}step<5>{{.*}}' has the target 0x0, which is null

#include <cstdio>
#include <utility>

constexpr int count = 24;
using Step = int (*)(int);
__device__ Step steps[count];

template <int N> __device__ int step(int left) {
  return left ? N + steps[(N + 1) % count](left - 1) : N;
}

template <int... N> __device__ void fill(std::integer_sequence<int, N...>) {
  ((steps[N] = step<N>), ...);
}
__global__ void build() { fill(std::make_integer_sequence<int, count>()); }
__global__ void erase(int index) { steps[index] = nullptr; }
__global__ void run() { printf("sum %d\n", steps[0](count - 1)); }

int main() {
  build<<<1, 1>>>();
  run<<<1, 1>>>();
  erase<<<1, 1>>>(6);
  run<<<1, 1>>>();
  cudaDeviceSynchronize();
}
