// Each level of a recursion hands a changed copy of a matrix down, in a stack that just fits.
#include "../../check.h"
struct Matrix {
  float m[4][4];
};
struct Node {
  __device__ virtual float sum(const Matrix &world) const {
    float total = 0;
    for (int i = 0; i < 16; ++i)
      total += world.m[i / 4][i % 4];
    return total;
  }
};
struct Translate : Node {
  const Node *child;
  int axis;
  __device__ Translate(const Node *child, int axis) : child(child), axis(axis) {}
  __device__ float sum(const Matrix &world) const override {
    Matrix moved = world;
    moved.m[axis][3] += 1;
    return child->sum(moved);
  }
};
constexpr int depth = 35;
__device__ const Node *root;
__global__ void build(int count) {
  root = new Node;
  for (int i = 0; i < count; ++i)
    root = new Translate(root, i % 3);
}
__global__ void run(int *out) {
  Matrix world = {};
  world.m[0][0] = threadIdx.x;
  out[threadIdx.x] = root->sum(world);
}
int main() {
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  int *out = deviceArray<int>(32);
  build<<<1, 1>>>(depth);
  run<<<1, 32>>>(out);
  expect("sums", out, 32, [](int i) { return i + depth; });
  return pass();
}
