// Calls another unit's functions through a table, which only the device link sees whole.
#include "../check.h"

extern __device__ int (*table[2])(int);
void setBias(int value);

// The other unit has a variable of this name too.
static __device__ int bias = 1000;
static __managed__ int results[2];
static __global__ void call() { results[threadIdx.x] = table[threadIdx.x](10) + bias++ / 1000; }
#ifdef LAUNCH
static __global__ void parent() { call<<<1, 2>>>(); }
#endif

int main() {
  setBias(7);
#ifdef LAUNCH
  parent<<<1, 1>>>();
#else
  call<<<1, 2>>>();
#endif
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(results[0] == 28 && results[1] == -9);
}
