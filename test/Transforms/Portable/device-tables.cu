// Loads beside a callback are searched for only if the host may hand a kernel one of its tables.
//
// REQUIRES: nvcc
// DEFINE: %{make} = ptxopt-nvcc -arch=sm_90 -cudart shared -pass=portable-calls %s -o %t \
// DEFINE:   -Xptxas -print-after=portable-calls
// RUN: %{make} -O2 2>&1 | not grep __ptxopt_host_table
// RUN: ptxopt-run %t | FileCheck %s
// RUN: %{make} -O2 -DON_HOST 2>&1 | grep __ptxopt_host_table
// RUN: ptxopt-run %t | FileCheck %s
// CHECK: 106

#include <cstdio>

struct Step {
  int (*apply)(int);
  int bias;
};
__host__ __device__ int twice(int x) { return 2 * x; }
__device__ const Step steps[] = {{twice, 100}};

__global__ void run(const Step *const *chosen) {
  const Step *step = *chosen;
  printf("%d\n", step->apply(3) + step->bias);
}
__global__ void choose(const Step **step) { *step = steps; }

int main() {
  const Step **step;
  cudaMallocManaged(&step, sizeof *step);
#ifdef ON_HOST
  static const Step own = {twice, 100};
  *step = &own;
#else
  choose<<<1, 1>>>(step);
#endif
  run<<<1, 1>>>(step);
  cudaDeviceSynchronize();
}
