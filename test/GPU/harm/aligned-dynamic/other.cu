#include "../../check.h"
using Op = int (*)(int);
__device__ int throughTile(int x) {
  extern __shared__ __align__(128) volatile int tile[];
  tile[0] = x;
  return tile[0];
}
__device__ Op alignedOp = throughTile;
__global__ void aligned(int *out) { *out = alignedOp(42); }
void runAligned(int *out) {
  Op copy;
  CK(cudaMemcpyFromSymbol(&copy, alignedOp, sizeof copy));
  aligned<<<1, 1, 128>>>(out);
}
