// A call passes the arguments that do not fit in registers at the stack pointer. They must land
// neither on the frames of a recursion's loop nor, after many such loops, on the kernel's own.

#include "../check.h"

#include <new>

#define BOTH __host__ __device__

using Word = unsigned long long;

// These two recurse, so ptxas passes their arguments as the ABI says.
BOTH __noinline__ Word fold(int depth, Word a, Word b, Word c, Word d, Word e, Word f, Word g,
                            Word h, Word i) {
  return depth ? fold(depth - 1, b, c, d, e, f, g, h, i, a + 1) * 3 + a : a ^ e ^ g ^ h ^ i;
}

BOTH __noinline__ Word spread(int depth, Word a, Word b, Word c, Word d, Word e, Word f, Word g,
                              Word h, Word i) {
  if (!depth)
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
  return spread(depth - 1, b, c, d, e, f, g, h, i, a) ^ spread(0, i, h, g, f, e, d, c, b, a) * a;
}

struct Node {
  const Node *next = nullptr;
  BOTH virtual Word walk(unsigned x) const = 0;
};

struct Leaf : Node {
  BOTH Word walk(unsigned x) const override {
    return spread(x & 1, x, 1, 2, 3, 4, 5, 6, x + 1, x + 2);
  }
};

struct Link : Node {
  BOTH Word walk(unsigned x) const override { return next->walk(3 * x + 1) * (x | 1); }
};

struct Chain {
  static constexpr int longest = 6;
  alignas(Node) char nodes[longest][sizeof(Node)];

  BOTH void build(int thread) {
    int length = 1 + thread % longest;
    const Node *last = new (nodes[length - 1]) Leaf();
    for (int index = length - 2; index >= 0; --index) {
      Node *link = new (nodes[index]) Link();
      link->next = last;
      last = link;
    }
  }

  BOTH int use(int thread, int rounds) {
    Word kept[8] = {};
    for (int round = 0; round < rounds; ++round) {
      Word x = __builtin_launder(reinterpret_cast<Node *>(nodes))->walk(thread + round);
      kept[x % 8] += fold(round % 2, x, 1, 2, 3, 4, 5, 6, 7, 8);
    }
    Word total = 0;
    for (Word each : kept)
      total = total * 31 + each;
    return int(total ^ total >> 32);
  }
};

__global__ void build(Chain *chains) { chains[threadIdx.x].build(threadIdx.x); }
__global__ void use(Chain *chains, int rounds, int *out) {
  out[threadIdx.x] = chains[threadIdx.x].use(threadIdx.x, rounds);
}

int main() {
  constexpr int threadCount = 64, rounds = 500;
  Chain *chains = deviceArray<Chain>(threadCount);
  int *out = deviceArray<int>(threadCount);
  build<<<1, threadCount>>>(chains);
  use<<<1, threadCount>>>(chains, rounds, out);
  expect("use", out, threadCount, [](int thread) {
    Chain chain;
    chain.build(thread);
    return chain.use(thread, rounds);
  });
  return pass();
}
