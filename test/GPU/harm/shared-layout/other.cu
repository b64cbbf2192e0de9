// nvcc: -maxrregcount=64
#include "../../check.h"
using Op = int (*)(int);
__device__ int scale = 3;
__device__ int scaled(int x) { return scale * x; }
__device__ Op pointer = scaled;
__global__ void apply(int *out, int x) { *out = pointer(x); }
Op scaledPointer() {
  Op op;
  CK(cudaMemcpyFromSymbol(&op, pointer, sizeof op));
  return op;
}
