#include <ptxopt/runtime.h>

__device__ int twice(int x) { return 2 * x; }
__device__ int (*step)(int) = twice;
__global__ void apply(int *x) { *x = step(*x); }

int main() { return ptxoptLastError() ? 0 : 1; }
