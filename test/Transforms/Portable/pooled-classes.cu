// Vtables that a jump table has gathered are still the module's own where a call reads one of their
// slots, or the offset of a virtual base.
//
// REQUIRES: nvcc
// DEFINE: %{make} = ptxopt-nvcc -arch=sm_90 -std=c++17 -cudart shared -no-compress %s -o %t
// RUN: %{make} -pass=portable-calls -Xptxas -verify-each && ptxopt-run %t | FileCheck %s
// RUN: grep -q brx.idx %t
// RUN: %{make} -pass=portable-calls,optimize && ptxopt-run %t | FileCheck %s
// RUN: %{make} -pass=portable-calls,guard-calls && ptxopt-run %t | FileCheck %s
// CHECK: 0 210 1 211 2 212 3 213 4 214 5 215 6 216 7 217 8 218 9 219 10 220 11 221 0 203 no error

#include <cstdio>
#include <new>

struct Root {
  int root = 200;
};
struct Base : virtual Root {
  __host__ __device__ virtual int first() const { return 0; }
  __host__ __device__ virtual int second() const { return 3; }
};
// The host has no such classes.
template <int N> __device__ Base *make() {
  struct Local : Base {
    __host__ __device__ int first() const override { return N; }
    __host__ __device__ int second() const override { return N + 10; }
  };
  return new Local;
}

constexpr int count = 12;
template <int N> __device__ void fill(Base **objects) {
  objects[N] = make<N>();
  if constexpr (N > 0)
    fill<N - 1>(objects);
}
__global__ void build(Base **objects) { fill<count - 1>(objects); }
using Member = int (Base::*)() const;
__global__ void call(Base *const *objects, Member member) {
  for (int i = 0; objects[i]; ++i)
    printf("%d %d ", objects[i]->first(), (objects[i]->*member)() + objects[i]->root);
}

int main() {
  Base **objects;
  cudaMallocManaged(&objects, (count + 2) * sizeof(Base *));
  cudaMallocManaged(objects + count, sizeof(Base));
  new (objects[count]) Base;
  objects[count + 1] = nullptr;
  build<<<1, 1>>>(objects);
  call<<<1, 1>>>(objects, &Base::second);
  puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
