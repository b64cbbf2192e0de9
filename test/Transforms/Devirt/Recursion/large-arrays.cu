// Large arrays stay in the frames, where only the paths that use them pay. In the kernel's own
// frame they would add up, and overflow a stack limit that the program has set.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -std=c++17 -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world --remarks %t.ptx -o %t.out 2>&1 | FileCheck %s
// CHECK: became a loop
// CHECK: kernel 'run({{.*}} stack bytes {{[0-9]+}} -> {{[0-9]?[0-9]}},

struct Node {
  __device__ virtual unsigned at(unsigned x) const { return 7 * x; }
};
template <int factor> struct Filter : Node {
  const Node *child;
  __device__ explicit Filter(const Node *child) : child(child) {}
  __device__ unsigned at(unsigned x) const override {
    unsigned cells[64];
#pragma unroll 1
    for (unsigned &cell : cells)
      cell = x = x * 1664525 + factor;
    return factor * child->at(cells[x >> 26]);
  }
};

__global__ void build(const Node **node) {
  *node = new Filter<3>(new Filter<5>(new Filter<7>(new Node)));
}
__global__ void run(const Node *node, unsigned *out) { *out = node->at(threadIdx.x); }
