// ptxas miscompiles some functions that use alloca, so only a kernel gets a loop with frames. One
// whose calls are all in tail position needs none, and may lie anywhere.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=promote-calls,flatten-recursion --closed-world --remarks %t.ptx \
// RUN:   -o %t.out 2> %t.why
// RUN: not grep alloca %t.out
// RUN: FileCheck %s < %t.why
// CHECK-DAG: keeps its calls: its loop must lie in a kernel, and 'walk({{.*}})' was not inlined
// CHECK-DAG: 'Node::last() const' became a loop, with at most 0 bytes

#include <new>

struct Leaf {
  const Leaf *next;
  __device__ virtual int sum(int x) const { return x; }
  __device__ virtual const Leaf *last() const { return this; }
};
struct Node : Leaf {
  __device__ int sum(int x) const override { return next->sum(x) * 3 + x; }
  __device__ const Leaf *last() const override { return next->last(); }
};

__global__ void build(Leaf *places) {
  new (places) Node();
  new (places + 1) Leaf();
}
__device__ __noinline__ int walk(const Leaf *root) { return root->sum(root->last() == root); }
__global__ void run(const Leaf *const *roots, int *out) { *out = walk(roots[threadIdx.x]); }
