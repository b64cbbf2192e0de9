// Recursions whose results or arguments flatten-recursion treats specially, and look-alikes that it
// must not. Each walk is compared with the host's.

#include "../check.h"

#include <new>

#define BOTH __host__ __device__

struct Probe {
  int fixed, moving;
};

struct Node {
  const Node *left, *right;
  int seed;
  BOTH virtual bool test(const Probe &probe, int *count) const = 0;
  BOTH virtual int count(int x) const = 0;
  BOTH virtual int mix(int a, int b, int c, long long wide) const = 0;
  BOTH virtual int scan(const char *text, const int *words) const = 0;
};

struct Leaf : Node {
  BOTH bool test(const Probe &probe, int *count) const override {
    ++*count;
    return (probe.fixed * seed + probe.moving) % 3 == 0;
  }
  BOTH int count(int x) const override { return (x + seed) % 5; }
  BOTH int mix(int a, int b, int c, long long wide) const override {
    return (a * 7 + b * 3 + c + int(wide >> 33) + seed) % 1001;
  }
  BOTH int scan(const char *text, const int *words) const override { return *text + *words; }
};

template <int kind> struct Fork : Node {
  BOTH bool test(const Probe &probe, int *count) const override {
    if (kind == 4)
      return !left->test(probe, count);
    if (kind == 5)
      return left->test({probe.fixed, probe.moving + seed}, count);
    bool first = left->test(probe, count);
    if (kind == 3)
      return first && right->test(probe, count);
    bool second = right->test(probe, count);
    return kind == 0 ? second || first : kind == 1 ? second && first : second != first;
  }
  // Its results are not all 0 or 1.
  BOTH int count(int x) const override {
    int first = left->count(x);
    return kind % 2 ? (right->count(x) | first) != 0 : right->count(x + 1) | first;
  }
  // Only c and wide are the same at all levels.
  BOTH int mix(int a, int b, int c, long long wide) const override {
    return kind % 2 ? left->mix(b, a, c, wide)
                    : (left->mix(a, b, c, wide) * 3 + right->mix(a, b, c, wide) + c) % 997;
  }
  // Neither of the saved pointers has three low bits to spare.
  BOTH int scan(const char *text, const int *words) const override {
    int below = left->scan(text + 1 + *text % 2, words + 1 + *words % 2);
    return (below * (kind + 2) + text[below % 2] + words[below % 3]) % 991;
  }
};

constexpr int nodeCount = 63, threadCount = 128;
struct alignas(8) Slot {
  char bytes[sizeof(Leaf)];
};

BOTH void build(Slot *slots) {
  for (int i = nodeCount - 1; i >= 0; --i) {
    int kind = i >= nodeCount / 2 ? 6 : (i * 5 + i / 3) % 6;
    void *at = slots + i;
    Node *node = kind == 0   ? static_cast<Node *>(new (at) Fork<0>())
                 : kind == 1 ? static_cast<Node *>(new (at) Fork<1>())
                 : kind == 2 ? static_cast<Node *>(new (at) Fork<2>())
                 : kind == 3 ? static_cast<Node *>(new (at) Fork<3>())
                 : kind == 4 ? static_cast<Node *>(new (at) Fork<4>())
                 : kind == 5 ? static_cast<Node *>(new (at) Fork<5>())
                             : new (at) Leaf();
    node->left = reinterpret_cast<Node *>(slots + (2 * i + 1) % nodeCount);
    node->right = reinterpret_cast<Node *>(slots + (2 * i + 2) % nodeCount);
    node->seed = i * 11 + 2;
  }
}

BOTH int walk(const Slot *slots, int thread) {
  const Node *root = reinterpret_cast<const Node *>(slots + thread % 13);
  char text[24];
  int words[24], visits = 0;
  for (int i = 0; i < 24; ++i)
    words[i] = 3 * (text[i] = (thread + i * i) % 100) + i;
  bool holds = root->test({thread, thread / 3}, &visits);
  return holds + 2 * visits + root->scan(text + thread % 4, words + thread % 4) +
         256 * root->count(thread) +
         4096 * root->mix(thread, 5, thread % 7, (long long)thread << 35);
}

__global__ void buildAll(Slot *slots) { build(slots); }
__global__ void walkAll(const Slot *slots, int *out) {
  out[threadIdx.x] = walk(slots, threadIdx.x);
}

int main() {
  static Slot onHost[nodeCount];
  build(onHost);
  Slot *slots = deviceArray<Slot>(nodeCount);
  int *out = deviceArray<int>(threadCount);
  buildAll<<<1, 1>>>(slots);
  walkAll<<<1, threadCount>>>(slots, out);
  expect("walk", out, threadCount, [](int thread) { return walk(onHost, thread); });
  return pass();
}
