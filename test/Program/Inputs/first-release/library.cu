// library.o is this file as the first release compiled it, with CUDA 13.0 and GCC 12:
//
//   ptxopt-nvcc -arch=sm_90 -O1 -Xptxas -pass=portable-calls,optimize -c library.cu
#include "library.h"

static __device__ int bias = 100;
static __device__ int biased(int x) { return x + bias; }
namespace {
struct Fixed : Model {
  __host__ __device__ int value() const override { return 7; }
};
} // namespace

static __global__ void build(Model **out) { *out = new Fixed; }
static __global__ void apply(int *out, Op op, Model *const *model) { *out = op((*model)->value()); }

Op libraryFunction() { return biased; }
Model *libraryObject() { return new Fixed; }
void buildInLibrary(Model **out) { build<<<1, 1>>>(out); }
void applyInLibrary(int *out, Op op, Model *const *model) { apply<<<1, 1>>>(out, op, model); }
