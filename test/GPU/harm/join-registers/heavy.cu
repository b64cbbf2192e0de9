#include "../relax.h"
__device__ int relax(int rounds) { return relaxInRegisters(rounds); }
__device__ int (*solver)(int) = relax;
__global__ void narrow(int *out) { *out = solver(threadIdx.x); }
void runHeavy(int *out) { narrow<<<1, 1>>>(out); }
