// What a module may hold that linking it by itself could break.

#include <cstdint>
#include <cstdio>

static __device__ int hidden = 5;
static __constant__ int factor = 3;

extern "C" {

__device__ __noinline__ int scale(int x) { return x * factor + hidden; }

static __device__ __noinline__ int hungry(volatile int *values) {
  int copies[80], sum = 0;
#pragma unroll
  for (int i = 0; i != 80; ++i)
    copies[i] = values[i];
#pragma unroll
  for (int i = 0; i != 80; ++i)
    values[i] = sum += copies[79 - i];
  return sum;
}

__global__ void __launch_bounds__(1024, 2) bounded(uint64_t *out) {
  extern __shared__ int values[];
  if (threadIdx.x < 80)
    values[threadIdx.x] = scale(0);
  __syncthreads();
  if (threadIdx.x == 0)
    *out = hungry(values);
}

__global__ void useHeap(uint64_t *out) {
  volatile int *block = static_cast<int *>(malloc(sizeof(int)));
  *block = printf("%d %d\n", hidden, factor);
  *out = *block;
  free(const_cast<int *>(block));
}

__global__ void call(uint64_t *out, int (*function)(int)) { *out = function(10); }

__global__ void peek(char *out, const char *code, uint64_t size) {
  for (uint64_t i = 0; i != size; ++i)
    out[i] = code[i];
}

__global__ void child(uint64_t *out) { *out = 42; }
__device__ void (*stored)(uint64_t *) = child;

__global__ void readChild(uint64_t *out) {
  *out = reinterpret_cast<const uint64_t *>(child)[threadIdx.x];
}

#ifdef LAUNCH
__global__ void takeAddresses(uint64_t *out) {
  child<<<1, 1>>>(out);
  stored<<<1, 1>>>(out + 1);
}
#else
__global__ void takeAddresses(uint64_t *out) {
  out[0] = reinterpret_cast<uint64_t>(child);
  out[1] = reinterpret_cast<uint64_t>(stored);
}
#endif
}
