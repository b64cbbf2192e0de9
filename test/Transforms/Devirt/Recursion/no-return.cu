// No node of this tree returns, so its first walk makes the second unreachable.
// REQUIRES: nvcc
// RUN: ptxopt-nvcc -arch=sm_90 -cudart shared -Xptxas -pass=optimize,-verify-each %s -o %t
// RUN: ptxopt-run %t | FileCheck %s
// CHECK: sums 4 0

#include <cstdio>
#include <new>

struct Node {
  const Node *left, *right;
  int key = 4;
  __device__ virtual void add(int *sum) const = 0;
};
struct Leaf : Node {
  __device__ void add(int *sum) const override {
    *sum += key;
    asm volatile("exit;");
    __builtin_unreachable();
  }
};
struct Fork : Node {
  __device__ void add(int *sum) const override {
    left->add(sum);
    right->add(sum);
    __trap();
  }
};

__global__ void build(const Node **roots) {
  Node *fork = new Fork;
  fork->left = fork->right = new Leaf;
  roots[0] = roots[1] = fork;
}
__global__ void walk(const Node **roots, int *sums) {
  roots[0]->add(sums);
  roots[1]->add(sums + 1);
}

int main() {
  const Node **roots;
  int *sums;
  cudaMallocManaged(&roots, 2 * sizeof *roots);
  cudaMallocManaged(&sums, 2 * sizeof *sums);
  sums[0] = sums[1] = 0;
  build<<<1, 1>>>(roots);
  walk<<<1, 1>>>(roots, sums);
  cudaDeviceSynchronize();
  printf("sums %d %d\n", sums[0], sums[1]);
}
