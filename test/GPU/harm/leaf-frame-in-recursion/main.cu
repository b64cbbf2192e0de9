// The default stack of 1 KB holds twelve small frames and one large one, but not twelve large ones.
#include "../../check.h"
struct Node {
  __device__ virtual int value(int x) const = 0;
};
struct Scratch : Node {
  __device__ int value(int x) const override {
    int cells[64];
    cells[x] = 1;
    return cells[threadIdx.x];
  }
};
struct Wrap : Node {
  const Node *inner;
  __device__ int value(int x) const override { return 2 * inner->value(x); }
};
__global__ void build(const Node **root, int depth) {
  const Node *node = new Scratch;
  for (int i = 0; i < depth; ++i) {
    Wrap *wrap = new Wrap;
    wrap->inner = node;
    node = wrap;
  }
  *root = node;
}
__global__ void evaluate(const Node **root, int *out) {
  out[threadIdx.x] = (*root)->value(threadIdx.x);
}
int main() {
  const Node **root = deviceArray<const Node *>(1);
  int *out = deviceArray<int>(32);
  build<<<1, 1>>>(root, 12);
  evaluate<<<1, 32>>>(root, out);
  expect("value", out, 32, [](int) { return 1 << 12; });
  return pass();
}
