// nvcc: -maxrregcount=64
#include "../relax.h"
__device__ int relax(int rounds) { return relaxInRegisters(rounds); }
__device__ int (*solver)(int) = relax;
__global__ void wide(int *out, int rounds) { out[threadIdx.x] = solver(rounds); }
void runWide(int *out) { wide<<<1, 1024>>>(out, 0); }
