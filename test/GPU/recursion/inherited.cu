// Two calls on `this` have one target, which both classes inherit, but expect different vtables.

#include "../check.h"

#include <new>

#define BOTH __host__ __device__

struct Node {
  const Node *next = nullptr;
  BOTH virtual int walk(int depth) const { return next ? next->walk(depth + 1) * 3 + 1 : depth; }
  BOTH virtual int start(int depth) const = 0;
};

struct Near : Node {
  BOTH int start(int depth) const override { return walk(depth) + 100; }
};

struct Far : Node {
  BOTH int start(int depth) const override { return walk(2 * depth) + 200; }
};

struct List {
  alignas(Node) char first[sizeof(Node)], second[sizeof(Node)];

  BOTH void build(int thread) {
    Node *head = thread % 2 ? static_cast<Node *>(new (first) Near())
                            : static_cast<Node *>(new (first) Far());
    head->next = new (second) Near();
  }

  BOTH int use(int thread) {
    return __builtin_launder(reinterpret_cast<Node *>(first))->start(thread);
  }
};

__global__ void build(List *lists) { lists[threadIdx.x].build(threadIdx.x); }
__global__ void use(List *lists, int *out) {
  out[threadIdx.x] = lists[threadIdx.x].use(threadIdx.x);
}

int main() {
  constexpr int threadCount = 4;
  List *lists = deviceArray<List>(threadCount);
  int *out = deviceArray<int>(threadCount);
  build<<<1, threadCount>>>(lists);
  use<<<1, threadCount>>>(lists, out);
  expect("use", out, threadCount, [](int thread) {
    List list;
    list.build(thread);
    return list.use(thread);
  });
  return pass();
}
