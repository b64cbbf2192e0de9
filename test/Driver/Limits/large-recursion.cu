// Under portable-calls a call that stays indirect has a select for each target. A recursion with
// too many of those keeps its direct calls although its frames grow, and asks for more stack.
// REQUIRES: ptxas-13
// DEFINE: %{build-it} = ptxopt-nvcc -arch=sm_90 -Xptxas -pass=portable-calls,-remarks=limits %s
// RUN: %{build-it} -DCLASSES=8 -o %t 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: %{build-it} -DCLASSES=66 -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LARGE --implicit-check-not="stay indirect"
// SMALL: the calls of its recursion stay indirect
// LARGE: asks for {{[0-9]+}} bytes of stack

struct Link {
  Link *next;
  __device__ virtual int value(int depth) = 0;
};
template <int step> struct Stepped : Link {
  __device__ int value(int depth) override {
    // This keeps the recursion from becoming a loop.
    __syncwarp(1);
    return depth ? next->value(depth - 1) * 3 ^ step : step;
  }
};

template <int count> __device__ void make(Link **all) {
  if constexpr (count != 0) {
    *all = new Stepped<count>;
    make<count - 1>(all + 1);
  }
}
__global__ void build(Link **all) { make<CLASSES>(all); }
__global__ void walk(Link *first, int *depth) { *depth = first->value(*depth); }

int main() {}
