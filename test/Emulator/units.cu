// An -rdc program: calls and variables across units, and launches from the device.
//
// RUN: nvcc -arch=sm_90 -rdc=true -DOTHER -c %s -o %t.o
// RUN: nvcc -arch=sm_90 -rdc=true -cudart shared %s %t.o -o %t
// RUN: ptxopt-run %t | FileCheck %s
// CHECK:      child 0: 21
// CHECK-NEXT: child 1: 22
// CHECK-NEXT: tail: 2
// CHECK-NEXT: no error

#include <cstdio>

static __device__ int own = 0;
extern __constant__ int factor;
__device__ int scaled(int x);

#ifdef OTHER
__constant__ int factor = 10;
__device__ int scaled(int x) { return x * factor + ++own; }
#else
__global__ void child(int (*function)(int), int *count) {
  printf("child %d: %d\n", *count, function(2));
  ++*count;
}
__global__ void tail(int *count) {
  printf("tail: %d\n", *count);
  cudaFree(count);
}
__global__ void parent() {
  int *count;
  cudaStream_t stream;
  cudaMalloc(&count, sizeof *count);
  *count = 0;
  own = 100;
  tail<<<1, 1, 0, cudaStreamTailLaunch>>>(count);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  child<<<1, 1, 0, stream>>>(scaled, count);
  child<<<1, 1, 0, stream>>>(scaled, count);
  cudaStreamDestroy(stream);
}

int main() {
  parent<<<1, 1>>>();
  std::puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
#endif
