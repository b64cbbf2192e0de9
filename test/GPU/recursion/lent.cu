// Stack objects that a recursion may pass by value, and whose addresses still matter.

#include "../check.h"

#define BOTH __host__ __device__

__device__ int visits;

template <class Leaf> struct Node {
  BOTH virtual float walk(const float4 *first, typename Leaf::Second second, int depth) const = 0;
};

template <class Leaf> struct Pair : Node<Leaf> {
  const Node<Leaf> *left, *right;
  BOTH Pair(const Node<Leaf> *left, const Node<Leaf> *right) : left(left), right(right) {}
  BOTH float walk(const float4 *first, typename Leaf::Second second, int depth) const override {
    return left->walk(first, second, depth + 1) * 2 + right->walk(first, second, depth + 2);
  }
};

template <class Leaf> struct End : Node<Leaf> {
  float weight;
  BOTH explicit End(float weight) : weight(weight) {}
  BOTH float walk(const float4 *first, typename Leaf::Second second, int depth) const override {
    return Leaf::value(first, second, depth, weight);
  }
};

// The test for null keeps the copy in memory, where a vector load needs its alignment.
struct Aligned {
  using Second = float;
  BOTH static Second second(const float4 *) { return 3; }
  BOTH static float value(const float4 *first, float extra, int depth, float weight) {
#ifdef __CUDA_ARCH__
    atomicAdd(&visits, 1);
#endif
    float4 vector = *first;
    const float4 *best = nullptr;
    float sum = vector.x;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int round = 0; round < depth; ++round) {
      sum = best ? sum + vector.y : sum * vector.z;
      if (sum > weight)
        best = first;
    }
    return sum + vector.w + extra;
  }
};

// Two copies of one object would compare unequal.
struct Twice {
  using Second = const float4 *;
  BOTH static Second second(const float4 *first) { return first; }
  BOTH static float value(const float4 *first, const float4 *second, int depth, float weight) {
    bool isSame = (depth & 1 ? first : second) == (depth & 2 ? first : second);
    return weight * first->y + second->x + (isSame ? 100 : 0);
  }
};

template <class Leaf> BOTH const Node<Leaf> *makeTree(int height) {
  const Node<Leaf> *tree = new End<Leaf>(1);
  for (int level = 0; level < height; ++level)
    tree = new Pair<Leaf>(tree, new Pair<Leaf>(new End<Leaf>(level), new End<Leaf>(2)));
  return tree;
}

template <class Leaf> BOTH int walkTree(const Node<Leaf> *tree, float start) {
  float4 vector{start, start + 1, start + 2, start + 3};
  return tree->walk(&vector, Leaf::second(&vector), 0);
}

template <class Leaf> __global__ void build(const Node<Leaf> **tree, int height) {
  *tree = makeTree<Leaf>(height);
}
template <class Leaf> __global__ void walk(const Node<Leaf> **tree, float start, int *out) {
  *out = walkTree(*tree, start);
}

template <class Leaf> void check(const char *name) {
  static const Node<Leaf> *onHost = makeTree<Leaf>(4);
  auto **tree = deviceArray<const Node<Leaf> *>(1);
  int *out = deviceArray<int>(1);
  build<<<1, 1>>>(tree, 4);
  walk<<<1, 1>>>(tree, 1, out);
  expect(name, out, 1, [](int) { return walkTree(onHost, 1); });
}

int main() {
  check<Aligned>("aligned");
  check<Twice>("twice");
  return pass();
}
