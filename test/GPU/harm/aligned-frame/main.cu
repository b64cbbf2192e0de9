// One level of a recursion has a strictly aligned variable. The many others have small frames.
#include "../../check.h"
struct Node {
  __device__ virtual int value(int x) const { return x; }
};
struct Step : Node {
  const Node *next;
  __device__ explicit Step(const Node *next) : next(next) {}
  __device__ int value(int x) const override { return next->value(x + 1) * 3 % 1000 + x; }
};
struct alignas(128) Table {
  int entries[16];
};
struct Mix : Node {
  const Node *left, *right;
  __device__ Mix(const Node *left, const Node *right) : left(left), right(right) {}
  __device__ int value(int x) const override {
    Table table;
    for (int i = 0; i < 16; ++i)
      table.entries[i] = x * i;
    return left->value(table.entries[x & 15]) + right->value(table.entries[x >> 1 & 15]);
  }
};
constexpr int depth = 14;
__device__ const Node *root;
__global__ void build(int count) {
  const Node *leaf = new Node, *chain = leaf;
  for (int i = 0; i < count; ++i)
    chain = new Step(chain);
  root = new Mix(chain, leaf);
}
__global__ void run(int *out) { out[threadIdx.x] = root->value(threadIdx.x); }
int chain(int x, int levels) { return levels ? chain(x + 1, levels - 1) * 3 % 1000 + x : x; }
int main() {
  int *out = deviceArray<int>(16);
  build<<<1, 1>>>(depth);
  run<<<1, 16>>>(out);
  expect("values", out, 16, [](int x) { return chain(x * x, depth) + x * (x >> 1); });
  return pass();
}
