// A recursion keeps its calls if its loop would save more for each level than ptxas does.
// REQUIRES: ptxas-13
// RUN: ptxopt-nvcc -arch=sm_90 -cubin -pass=optimize -Xptxas -remarks %s -o %t.cubin 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning
// CHECK: became a loop, with at most [[BYTES:[0-9]+]] bytes
// CHECK: 'Link::value(int) const' takes [[BYTES]] bytes of stack instead of {{.*}} stay indirect
struct Node {
  __device__ virtual int value(int x) const { return x; }
};
struct Link : Node {
  const Node *next;
  __device__ int value(int x) const override {
    // ptxas saves only some of these, and computes the others again.
    int kept[16];
#pragma unroll
    for (int &each : kept)
      asm volatile("{ .reg .b32 t; xor.b32 t, %1, %2; xor.b32 %0, t, %2; }"
                   : "=r"(each)
                   : "r"(x), "r"(int(&each - kept)));
    int result = next->value(x + 1);
#pragma unroll
    for (int each : kept)
      result = result * 3 + each;
    return result;
  }
};
__global__ void build(Node **nodes) { nodes[0] = new Node, nodes[1] = new Link; }
__global__ void run(const Node *root, int *out) { *out = root->value(threadIdx.x); }
