// One thread holds a lock across a call into a recursion, while a deeper one waits for it.

#include "../check.h"

struct Node {
  __device__ virtual int visit(int *lock, int x) const = 0;
};
struct Leaf : Node {
  __device__ int visit(int *, int x) const override { return x; }
};
struct Wrap : Node {
  const Node *child;
  __device__ explicit Wrap(const Node *child) : child(child) {}
  __device__ int visit(int *lock, int x) const override { return 2 * child->visit(lock, x); }
};
struct Locked : Wrap {
  using Wrap::Wrap;
  __device__ int visit(int *lock, int x) const override {
    while (atomicCAS(lock, 0, 1))
      child->visit(lock, x);
    int result = child->visit(lock, x);
    atomicExch(lock, 0);
    return result;
  }
};

__device__ const Node *wrap(const Node *node, int count) {
  while (count--)
    node = new Wrap(node);
  return node;
}

__device__ int lock;

__global__ void build(const Node **trees) {
  trees[0] = wrap(new Locked(wrap(new Leaf, 3)), 1);
  trees[1] = wrap(new Locked(wrap(new Leaf, 1)), 7);
}
__global__ void run(const Node *const *trees, int *out) {
  out[threadIdx.x] = trees[threadIdx.x]->visit(&lock, 3);
}

int main() {
  const Node **trees = deviceArray<const Node *>(2);
  int *out = deviceArray<int>(2);
  build<<<1, 1>>>(trees);
  run<<<1, 2>>>(trees, out);
  expect("results", out, 2, [](int thread) { return thread ? 3 << 8 : 3 << 4; });
  return pass();
}
