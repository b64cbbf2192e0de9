// Trees that are evaluated, both shallower and deeper than the levels that are unrolled. Each
// thread has a tree of its own, and is compared with the host.

#include "../check.h"

#include <new>

#define BOTH __host__ __device__

struct Result {
  long long value;
  signed char sign;
};

struct Node {
  const Node *children[3];
  int key;
  BOTH virtual Result evaluate(const int &row) const {
    return {row * key, static_cast<signed char>(-(row & 1))};
  }
  BOTH virtual int check(int &visits) const { return (++visits + key) % 3; }
};

struct Sum : Node {
  BOTH Result evaluate(const int &row) const override {
    Result left = children[0]->evaluate(row), right = children[1]->evaluate(row);
    return {left.value + 3 * right.value + left.sign, right.sign};
  }
  BOTH int check(int &visits) const override {
    for (int index = 0; index < key % 4; ++index)
      if (int state = children[index]->check(visits); state != 1)
        return state;
    return 1;
  }
};

struct FirstNegative : Node {
  BOTH Result evaluate(const int &row) const override {
    Result left = children[0]->evaluate(row);
    return left.sign < 0 ? left : children[1]->evaluate(row);
  }
  BOTH int check(int &visits) const override {
    for (int index = 0; index < key % 4; ++index)
      if (int state = children[index]->check(visits); state != 2)
        return state;
    return 2;
  }
};

struct NextRow : Node {
  BOTH Result evaluate(const int &row) const override { return children[2]->evaluate(row + 1); }
  BOTH int check(int &visits) const override { return children[2]->check(visits); }
};

constexpr int nodeCount = 24;

struct Forest {
  alignas(Node) char room[nodeCount][sizeof(Node)];

  BOTH const Node *at(int index) const {
    return __builtin_launder(reinterpret_cast<const Node *>(room[index]));
  }

  // The later a node, the deeper its tree.
  BOTH void build() {
    for (int index = 0; index < nodeCount; ++index) {
      Node *node = index < 4        ? new (room[index]) Node()
                   : index % 5 == 0 ? new (room[index]) NextRow()
                   : index % 3      ? static_cast<Node *>(new (room[index]) Sum())
                                    : new (room[index]) FirstNegative();
      for (int child = 0; child < 3 && index >= 4; ++child)
        node->children[child] = at(index - 2 - (index + child) % 3);
      node->key = 7 * index + 3;
    }
  }

  BOTH int evaluate(int thread) const {
    Result result = at(thread % nodeCount)->evaluate(thread);
    return static_cast<int>(result.value % 1000003) + result.sign;
  }

  BOTH int check(int thread) const {
    int visits = thread;
    int state = at(thread % nodeCount)->check(visits);
    return 3 * visits + state;
  }
};

__global__ void build(Forest *forest) { forest->build(); }
__global__ void evaluate(const Forest *forest, int *out) {
  out[threadIdx.x] = forest->evaluate(threadIdx.x);
}
__global__ void check(const Forest *forest, int *out) {
  out[threadIdx.x] = forest->check(threadIdx.x);
}

int main() {
  constexpr int threadCount = 5 * nodeCount;
  static Forest onHost;
  onHost.build();
  Forest *forest = deviceArray<Forest>(1);
  int *out = deviceArray<int>(threadCount);
  build<<<1, 1>>>(forest);
  evaluate<<<1, threadCount>>>(forest, out);
  expect("evaluate", out, threadCount, [](int thread) { return onHost.evaluate(thread); });
  check<<<1, threadCount>>>(forest, out);
  expect("check", out, threadCount, [](int thread) { return onHost.check(thread); });
  return pass();
}
