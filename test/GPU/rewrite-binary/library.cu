// One module of a library. It is compiled many times, each with another UNIT.

#include <cstdio>

#define JOIN(a, b) a##b
#define NAME(a, b) JOIN(a, b)
#define UNIT_NAMESPACE NAME(unit, UNIT)

namespace UNIT_NAMESPACE {

__constant__ float scale;
__device__ int calls;
static __device__ int hidden;
static __device__ int untouched = 5;
__managed__ int managed;

struct Shape {
  __device__ virtual float area(float x) const = 0;
};
struct Square : Shape {
  __device__ float area(float x) const override { return x * x + UNIT; }
};
struct Wave : Shape {
  __device__ float area(float x) const override { return sinf(x * (UNIT + 1)) * scale; }
};

__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ float half(float x) { return x / 2; }
__device__ float root(float x) { return sqrtf(fabsf(x)); }
__device__ float (*steps[])(float) = {half, root};

template <int Threads> __global__ void __launch_bounds__(Threads) compute(float *out) {
  __shared__ float values[Threads];
  Square square;
  Wave wave;
  const Shape *shape = threadIdx.x % 3 ? static_cast<Shape *>(&square) : &wave;
  values[threadIdx.x] = steps[threadIdx.x % 2](shape->area(threadIdx.x * 0.37f));
  __syncthreads();
  out[threadIdx.x] = values[Threads - 1 - threadIdx.x] * 1.1f + fibonacci(threadIdx.x % 7);
  atomicAdd(&calls, hidden);
}

static __global__ void finish() { managed += calls; }

} // namespace UNIT_NAMESPACE

// Prints all that it computes, and returns the runtime's last error.
extern "C" int NAME(run, UNIT)() {
  using namespace UNIT_NAMESPACE;
  constexpr int threads = 64;
  float factor = 1.5f, results[threads] = {}, *out;
  int step = UNIT + 2, count = 0, constant = 0;
  cudaMalloc(&out, sizeof results);
  cudaMemcpyToSymbol(scale, &factor, sizeof factor);
  cudaMemcpyToSymbol(hidden, &step, sizeof step);
  compute<threads><<<1, threads>>>(out);
  finish<<<1, 1>>>();
  cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
  cudaMemcpyFromSymbol(&count, calls, sizeof count);
  cudaMemcpyFromSymbol(&constant, untouched, sizeof constant);
  std::printf("%d: %d %d %d", UNIT, count, constant, managed);
  for (float result : results)
    std::printf(" %a", result);
  std::puts("");
  return cudaGetLastError();
}
