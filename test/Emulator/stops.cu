// What cannot be emulated stops the program, and what a GPU may let pass is caught.
//
// RUN: nvcc -arch=sm_90 -cudart shared -c %s -o %t.o && nvcc -arch=sm_90 -cudart shared %t.o -o %t
// RUN: %{status} 1 ptxopt-run %t call 2>&1 | FileCheck %s --check-prefix=CALL
// CALL: ptxopt: error: the program calls cudaCreateTextureObject, which is not emulated
// RUN: %{status} 1 ptxopt-run %t tensor 2>&1 | FileCheck %s --check-prefix=TENSOR
// TENSOR:      printed first
// TENSOR-NEXT: the instruction 'movmatrix.{{.*}}' is not emulated: there are no tensor cores
// TENSOR-NEXT: in thread (0,0,0) of block (0,0,0) of kernel 'transpose(int*, bool)'
// RUN: %{status} 1 ptxopt-run %t cluster 2>&1 | FileCheck %s --check-prefix=CLUSTER
// CLUSTER: the kernel 'inPairs()' needs clusters of blocks, which are not emulated
// RUN: ptxopt-run %t unreached | grep -x 'cudaSuccess'

// RUN: ptxopt-run --threads=4 %t overrun 2>&1 | FileCheck %s --check-prefix=PAST
// PAST:      an illegal write of 4 bytes {{.*}} at offset 400 of an allocation of 400 bytes
// PAST-NEXT: in thread (4,0,0) of block (3,0,0)
// PAST:      cudaErrorIllegalAddress
// RUN: ptxopt-run %t freed 2>&1 | grep 'device memory that was freed'
// RUN: ptxopt-run %t deadlock 2>&1 | FileCheck %s --check-prefix=DEADLOCK
// DEADLOCK: a deadlock: the mask of a warp-wide operation names threads that never join it
// DEADLOCK: cudaErrorLaunchTimeout
// RUN: ptxopt-run %t unseen 2>&1 | FileCheck %s --check-prefix=UNSEEN
// UNSEEN: ptxopt: error: an illegal write
// RUN: %{status} 139 env ASAN_OPTIONS=handle_segv=0 ptxopt-run %t host-read

// RUN: nvcc -arch=sm_90 %t.o -o %t.static
// RUN: %{status} 1 ptxopt-run %t.static overrun 2>&1 | FileCheck %s --check-prefix=STATIC
// STATIC: error: '{{.*}}.static' holds a static copy of the CUDA runtime{{.*}} -cudart shared
// RUN: nvcc -gencode arch=compute_90,code=sm_90 -cudart shared %s -o %t.bare
// RUN: %{status} 1 ptxopt-run %t.bare overrun 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: ptxopt: error: the device code of '{{.*}}.bare' has no PTX{{.*}} -arch=sm_90
// RUN: %{status} 1 ptxopt-run --arch=sm_80 %t overrun 2>&1 | FileCheck %s --check-prefix=OLD
// OLD: is for sm_90, and the emulated GPU is sm_80. Run it with ptxopt-run --arch=sm_90

#include <cstdio>
#include <cstring>

__global__ void transpose(int *cells, bool isReached) {
  if (!isReached)
    return;
  if (threadIdx.x == 0)
    printf("printed first\n");
  __syncwarp();
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(*cells));
}
__global__ void __cluster_dims__(2) inPairs() {}
__global__ void fill(int *cells) { cells[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
__global__ void part(int *cells) {
  if (threadIdx.x % 2)
    *cells = __shfl_sync(~0U, *cells, 0);
  __syncthreads();
}

int main(int, char **argv) {
  auto is = [&](const char *name) { return !std::strcmp(argv[1], name); };
  int *cells;
  cudaMalloc(&cells, 400);
  if (is("call"))
    cudaCreateTextureObject(nullptr, nullptr, nullptr, nullptr);
  if (is("tensor") || is("unreached"))
    transpose<<<1, 32>>>(cells, is("tensor"));
  if (is("cluster"))
    inPairs<<<2, 1>>>();
  if (is("overrun") || is("unseen"))
    fill<<<64, 32>>>(cells);
  if (is("freed") && !cudaFree(cells))
    fill<<<1, 1>>>(cells);
  if (is("deadlock"))
    part<<<1, 32>>>(cells);
  if (is("host-read"))
    return *cells;
  if (!is("unseen"))
    std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
