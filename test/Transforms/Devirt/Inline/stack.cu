// Inlined callees share their stack space, and none with a large array goes near a recursion.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world %t.ptx | FileCheck %s

#include <new>

template <int N> __device__ int pick(int x) {
  int cells[N];
  cells[x] = N;
  return cells[threadIdx.x];
}
__device__ int (*pickers[])(int) = {pick<100>, pick<150>, pick<200>};

// CHECK-LABEL: .entry shared(
// CHECK-NOT:   .local .align
// CHECK:       .local .align {{[0-9]+}} .b8 {{.*}}[800];
// CHECK-NOT:   {{call|.local .align}}
// CHECK:       ret;
extern "C" __global__ void shared(int *out) { *out = pickers[out[1]](out[2]); }

struct Node {
  const Node *inner;
  __device__ virtual int value(int x) const { return pick<80>(x); }
};
struct Wrap : Node {
  __device__ int value(int x) const override { return 2 * inner->value(x); }
};
__global__ void build(void **at) { new (at[0]) Node, new (at[1]) Wrap; }

// CHECK-LABEL: .entry recursive(
// CHECK-NOT:   .local .align
// CHECK:       call {{.*}} _ZNK4Node5valueEi
extern "C" __global__ void recursive(const Node *node, int *out) { *out = node->value(*out); }
