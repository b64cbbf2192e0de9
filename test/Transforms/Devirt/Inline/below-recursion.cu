// The first level of a tree brings a call for each child, and each may lead to a large leaf.
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: ptxopt --closed-world -pass=optimize --remarks=inline %t.ptx -o %t.out 2>&1 | FileCheck %s
// CHECK: 'Fork<0>::value(int) const' inlined into 'run(
// CHECK: 'Node::value(int) const' not inlined into 'run({{.*}}first level have too many calls
struct Node {
  __device__ virtual int value(int x) const {
#pragma unroll
    for (int round = 0; round < 40; ++round)
      x = x * x + __shfl_xor_sync(~0U, x, round);
    return x;
  }
};
template <int Kind> struct Fork : Node {
  const Node *left, *right;
  __device__ int value(int x) const override { return left->value(x) - right->value(x + Kind); }
};
__global__ void build(Node **nodes) {
  nodes[0] = new Node, nodes[1] = new Fork<0>, nodes[2] = new Fork<1>, nodes[3] = new Fork<2>;
}
__global__ void run(const Node *a, const Node *b, const Node *c, int *out) {
  *out = c->value(b->value(a->value(*out)));
}
