// The stack has room for a large frame or for a recursion, which never run at once.
#include "../../check.h"
struct Node {
  Node *next = nullptr;
  __device__ virtual int walk(int depth) { return depth; }
  __device__ virtual int work(int x) { return x; }
};
struct Link : Node {
  __device__ int walk(int depth) override {
    volatile int notes[16];
    notes[depth & 15] = depth;
    return next->walk(depth + 1) + notes[depth & 15];
  }
};
struct Worker : Node {
  __device__ int work(int x) override {
    volatile int table[1000];
#pragma unroll 1
    for (int i = 0; i < 1000; ++i)
      table[i] = i + x;
    return table[5 * x];
  }
};
constexpr int length = 64;
__device__ Node *nodes[2];
__global__ void build(int count) {
  nodes[0] = new Node;
  for (int i = 0; i < count; ++i) {
    Node *link = new Link;
    link->next = nodes[0];
    nodes[0] = link;
  }
  nodes[1] = new Worker;
}
__global__ void run(int *out, int one) {
  out[0] = nodes[one]->work(3);
  out[1] = nodes[one - 1]->walk(0);
}
int main() {
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
  int *out = deviceArray<int>(2);
  build<<<1, 1>>>(length);
  run<<<1, 1>>>(out, 1);
  expect("results", out, 2, [](int i) { return i ? length * (length + 1) / 2 : 18; });
  return pass();
}
