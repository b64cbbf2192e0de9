// An object of the first release links with new ones, and they call each other.
//
// REQUIRES: nvcc, ptxas-13
// RUN: ptxopt-nvcc -arch=sm_90 -cudart shared -Xptxas -pass=portable-calls -I%S/Inputs %s \
// RUN:   %S/Inputs/first-release/library.o -o %t
// RUN: ptxopt-run %t | FileCheck %s
// CHECK: 107 14 107 18

#include "first-release/library.h"

#include <cstdio>
#include <cstring>

struct Own : Model {
  __host__ __device__ int value() const override { return 9; }
};
__device__ int twice(int x) { return 2 * x; }
__global__ void build(Model **out) { *out = new Own; }
__global__ void apply(int *out, Op op, Model *const *model) { *out = op((*model)->value()); }

int main() {
  Model **models;
  int *out;
  cudaMallocManaged(&models, 4 * sizeof *models);
  cudaMallocManaged(&out, 4 * sizeof *out);
  std::memcpy(models + 3, (void *)libraryObject(), sizeof(Model));
  models[2] = (Model *)(models + 3);
  buildInLibrary(models);
  build<<<1, 1>>>(models + 1);

  apply<<<1, 1>>>(out, libraryFunction(), models);
  apply<<<1, 1>>>(out + 1, twice, models + 2);
  applyInLibrary(out + 2, libraryFunction(), models + 2);
  applyInLibrary(out + 3, twice, models + 1);
  cudaDeviceSynchronize();
  std::printf("%d %d %d %d\n", out[0], out[1], out[2], out[3]);
}
