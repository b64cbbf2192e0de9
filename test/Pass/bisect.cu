// -opt-bisect-limit stops after any number of changes, and the program is right at each.
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -cudart shared -lineinfo %s -o %t.stock
// RUN: nvcc -arch=sm_90 -lineinfo -ptx %s -o %t.ptx
// DEFINE: %{optimize} = %ptxopt --closed-world -pass=optimize %t.ptx

// With no limit it lists all changes, and makes them.
// RUN: %{optimize} -o %t.all.ptx
// RUN: %{optimize} -opt-bisect-limit=-1 2> %t.list | diff %t.all.ptx -
// RUN: FileCheck %s --implicit-check-not=skips < %t.list

// A limit can fall between two calls.
// RUN: grep -m1 -n 'promote-calls on the call' %t.list | cut -d: -f1 > %t.first
// RUN: xargs -a %t.first -IN ptxopt --closed-world -pass=optimize -opt-bisect-limit=N %t.ptx \
// RUN:   --ignore-limits -o %t.one.ptx 2> %t.log
// RUN: grep 'runs promote-calls' %t.log | count 1
// RUN: grep 'skips promote-calls' %t.log
// RUN: grep callprototype %t.one.ptx

// RUN: sh %S/Inputs/each-limit.sh %t.stock %t.list | uniq \
// RUN:   | FileCheck %s --check-prefix=RESULT --implicit-check-not={{.}}
// RESULT: result 131

// The wrapper takes it too, and portable-calls makes the changes that it cannot do without.
// RUN: ptxopt-nvcc -arch=sm_90 -cudart shared -Xptxas -pass=portable-calls,optimize %s -o %t.none \
// RUN:   -Xptxas -opt-bisect-limit=0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NONE --implicit-check-not=runs
// NONE: bisect: (1) skips
// RUN: ptxopt-run %t.none | FileCheck %s --check-prefix=RESULT
// RUN: %{status} 2 ptxopt-ptxas -opt-bisect-limit=many %t.ptx

#include <cstdio>

struct Node {
  __device__ virtual int value(int x) const = 0;
};
struct Leaf : Node {
  __device__ int value(int x) const override { return x + 1; }
};
struct Twice : Node {
  const Node *inner;
  __device__ Twice(const Node *inner) : inner(inner) {}
  // CHECK-DAG: runs promote-calls on the call at {{.*}}.cu:[[# @LINE + 1]] in 'Twice::value(int)
  __device__ int value(int x) const override { return 2 * inner->value(x) + 1; }
};
// CHECK-DAG: runs simplify on 'Twice::value(int) const'

__device__ const Node *root;
__global__ void build(int depth) {
  for (root = new Leaf; depth--;)
    root = new Twice(root);
}
__global__ void evaluate(int x) { printf("result %d\n", root->value(x)); }

int main() {
  build<<<1, 1>>>(2);
  evaluate<<<1, 1>>>(31);
  return cudaDeviceSynchronize();
}
