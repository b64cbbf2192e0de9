// nvcc: -rdc=true
#include "../relax.h"
__device__ __noinline__ int relax(int rounds) { return relaxInRegisters(rounds); }
__global__ void narrow(int *out) { *out = relax(threadIdx.x); }
void runHeavy(int *out) { narrow<<<1, 1>>>(out); }
