#include "../../check.h"
#include "api.h"
__constant__ int modelGain[4] = {10, 20, 30, 40};
__device__ int modelBias = 9000;
__device__ int leaf(int x) { return x + 5; }
__device__ int usesConstant(int x) { return x * modelGain[x & 3]; }
__device__ int usesGlobal(int x) { return x + modelBias; }
__device__ int manyRegisters(int x) { return churn(x); }
__device__ Callback exported[Kinds] = {leaf, usesConstant, usesGlobal, manyRegisters};

Callback modelCallback(int kind) {
  Callback all[Kinds];
  CK(cudaMemcpyFromSymbol(all, exported, sizeof all));
  return all[kind];
}
