// Objects in shared memory. Their addresses have 32 bits, and they outlive the function that
// declares their room.

#include "../check.h"

#include <new>

#define BOTH __host__ __device__

struct Node {
  const Node *left = nullptr, *right = nullptr;
  BOTH virtual int walk(int value) const = 0;
};

struct Leaf : Node {
  BOTH int walk(int value) const override { return (value ^ value >> 3) * 37 % 1000; }
};

struct Pair : Node {
  BOTH int walk(int value) const override { return left->walk(value + 1) * 3 + right->walk(value); }
};

struct Tree {
  alignas(Node) char room[3][sizeof(Node)];

  BOTH Node *at(unsigned index) { return reinterpret_cast<Node *>(room[index % 3]); }

  BOTH int buildAndWalk(unsigned value) {
    Node *root = new (room[0]) Pair();
    root->left = new (room[1]) Leaf();
    root->right = new (room[2]) Leaf();
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int round = 0; round < 8; ++round)
      value = at(value + round)->walk(value);
    return value;
  }
};

constexpr int threadCount = 4;

__global__ void walk(int *out) {
  __shared__ Tree trees[threadCount];
  out[threadIdx.x] = trees[threadIdx.x].buildAndWalk(threadIdx.x);
}

struct Insect {
  __device__ virtual int wings() const { return 4; }
  __device__ virtual int grow(Insect **) { return 0; }
};

struct Larva : Insect {
  __device__ int wings() const override { return 0; }
  __device__ int grow(Insect **egg) override {
    __shared__ long long room;
    if (egg) {
      *egg = new (&room) Larva();
      return 0;
    }
    new (&room) Insect();
    return __builtin_launder(static_cast<Insect *>(this))->wings();
  }
};

__global__ void hatch(Insect **parent) { parent[0] = new (parent + 1) Larva(); }
__global__ void grow(Insect **parent, int *out) {
  Insect *child;
  parent[0]->grow(&child);
  *out = child->grow(nullptr);
}

int main() {
  int *out = deviceArray<int>(threadCount);
  walk<<<1, threadCount>>>(out);
  expect("walk", out, threadCount, [](int thread) { return Tree().buildAndWalk(thread); });

  Insect **parent = deviceArray<Insect *>(2);
  hatch<<<1, 1>>>(parent);
  grow<<<1, 1>>>(parent, out);
  expect("grow", out, 1, [](int) { return 4; });
  return pass();
}
