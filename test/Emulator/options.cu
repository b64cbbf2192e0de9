// RUN: nvcc -arch=sm_90 -cudart shared -lineinfo %s -o %t

// The output, the arguments and the exit status are the program's.
// RUN: %{status} 7 ptxopt-run --threads 3 %t @%s --json | FileCheck %s --check-prefix=OUTPUT
// OUTPUT:      sm_90 @{{.*}}options.cu --json
// OUTPUT-NEXT: block 0: 12
// OUTPUT-NEXT: block 1: 12
// OUTPUT-NEXT: block 2: 7

// RUN: %{status} 7 ptxopt-run --trace=calls %t 2>&1 | FileCheck %s --check-prefix=TRACE
// TRACE:      ptxopt: the indirect call at {{.*}}options.cu:[[#]] in 'apply(int)'
// TRACE-SAME: ran in 6 warps, and split 1 of them
// TRACE-NEXT: 120 62.5% twice(int)
// TRACE-NEXT:  72 37.5% next(int)

// RUN: %{status} 7 ptxopt-run --trace=calls --json --trace-file=%t.json %t
// RUN: %python -m json.tool --compact %t.json | FileCheck %s --check-prefix=JSON
// JSON: {"version":1,"calls":[{"file":"{{.*}}options.cu","line":[[#]],
// JSON-SAME: "function":"apply(int)","symbol":"_Z5applyi","warps":6,"splits":1,
// JSON-SAME: "targets":[{"function":"twice(int)","symbol":"_Z5twicei","threads":120},

// RUN: %{status} 7 ptxopt-run -pass=optimize --trace=calls --arch=sm_100 %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OPTIMIZED
// OPTIMIZED: sm_100
// OPTIMIZED: block 2: 7
// OPTIMIZED: ptxopt: no indirect call ran

// RUN: %{status} 2 ptxopt-run
// RUN: %{status} 2 ptxopt-run -pass=nothing %t
// RUN: %{status} 2 ptxopt-run --json %t
// RUN: %{status} 2 ptxopt-run --arch=hopper %t
// RUN: %{status} 2 ptxopt-run -pass=portable-calls %t 2>&1 | grep 'needs the source'
// RUN: %{status} 1 ptxopt-run %t.missing 2>&1 | grep 'cannot run'

#include <cstdio>

__device__ int twice(int x) { return 2 * x; }
__device__ int next(int x) { return x + 1; }
__device__ int (*steps[])(int) = {twice, next};

__global__ void apply(int x) {
  int result = steps[blockIdx.x * blockDim.x + threadIdx.x >= 120](x);
  if (threadIdx.x == 0)
    printf("block %d: %d\n", blockIdx.x, result);
}

int main(int argc, char **argv) {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  std::printf("sm_%d%d", device.major, device.minor);
  for (int index = 1; index < argc; ++index)
    std::printf(" %s", argv[index]);
  std::puts("");
  apply<<<3, 64>>>(6);
  return cudaDeviceSynchronize() ? 1 : 7;
}
