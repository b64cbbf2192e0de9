// With no host vtable to read, a function gets only so many searches for a virtual base's offset.
//
// REQUIRES: nvcc
// RUN: ptxopt-nvcc -arch=sm_90 -cudart shared -pass=portable-calls \
// RUN:   -Xptxas -print-after=portable-calls %s -o %t 2> %t.ptx
// RUN: grep -c 'mov.u64.*__ptxopt_host_memory' %t.ptx | grep -x 16
// RUN: ptxopt-run %t | FileCheck %s
// CHECK: sum 190

#include <cstdio>

struct Counted {
  int count;
};
struct Item : virtual Counted {
  __device__ explicit Item(int number) { count = number; }
  __device__ virtual int weight() const { return 1; }
};

constexpr int itemCount = 20;
__device__ Item *items[itemCount];

__global__ void build() { items[threadIdx.x] = new Item(threadIdx.x); }
__global__ void add() {
  int sum = 0;
#pragma unroll
  for (const Item *item : items)
    sum += item->count;
  printf("sum %d\n", sum * items[0]->weight());
}

int main() {
  build<<<1, itemCount>>>();
  add<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
