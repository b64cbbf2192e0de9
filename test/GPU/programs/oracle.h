// Enough of CUDA to run the generated programs on the CPU.

#pragma once

#define __host__
#define __device__
#define __global__
#define __constant__
#define __shared__ static
#define __noinline__
#define __launch_bounds__(...)

struct Index {
  unsigned x;
};
extern Index threadIdx, blockIdx, blockDim;
void __syncthreads();

void runGrid(unsigned grid, unsigned block, void (*thread)(void *), void *context);
template <class F> void runGrid(unsigned grid, unsigned block, F thread) {
  runGrid(grid, block, [](void *context) { (*static_cast<F *>(context))(); }, &thread);
}

#define LAUNCH(kernel, grid, block, ...) runGrid(grid, block, [&] { kernel(__VA_ARGS__); })
#define SET(variable, value) __builtin_memcpy(&variable, &value, sizeof value)
