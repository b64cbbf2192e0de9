// A kernel's address, taken in device code, reads as 0 under plain nvcc. The host has no way to
// learn it, nor that of a device function.

__device__ __noinline__ float square(float x) { return x * x; }

__global__ void apply(float *values) { values[threadIdx.x] = square(values[threadIdx.x]); }

__global__ void whereIsApply(void **address) { *address = reinterpret_cast<void *>(apply); }
