// Takes a kernel's address in an initializer and in an instruction, and launches nothing.

using Kernel = void (*)(int *);

extern "C" __global__ void child(int *count) { atomicAdd(count, 1); }

__device__ Kernel stored = child;
__device__ Kernel returned() { return child; }
