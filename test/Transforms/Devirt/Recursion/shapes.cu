// A list is peeled, every recursion becomes a loop, and one in tail position needs no stack.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -lineinfo -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world --remarks %t.ptx -o %t.closed 2> %t.remarks
// RUN: FileCheck %s --check-prefix=WHY < %t.remarks
// RUN: FileCheck %s --implicit-check-not=callprototype < %t.closed
//
// RUN: %ptxopt -pass=optimize --remarks %t.ptx -o %t.open 2>&1 | FileCheck %s --check-prefix=OPEN
// OPEN: keeps its calls: the world is open
// RUN: %ptxopt -pass=optimize,guard-calls --closed-world %t.ptx | not grep alloca

#include <new>

struct Ray {
  float from, along;
};
struct Shape {
  const Shape *parts[2];
  int count;
  __device__ virtual float meet(const Ray &ray) const { return ray.from / ray.along; }
};
struct List : Shape {
  __device__ float meet(const Ray &ray) const override {
    float nearest = 1e9f;
    for (int i = 0; i < count; ++i)
      nearest = fminf(nearest, parts[i]->meet(ray));
    return nearest;
  }
};
struct Moved : Shape {
  __device__ float meet(const Ray &ray) const override {
    return parts[0]->meet({ray.from + count, ray.along});
  }
};

struct Link {
  const Link *next;
  __device__ virtual int follow(int steps, int) const { return steps; }
};
struct Forward : Link {
  __device__ int follow(int steps, int by) const override { return next->follow(steps + by, by); }
};

struct Voter {
  const Voter *next;
  __device__ virtual int vote() const { return __ballot_sync(~0U, next != nullptr); }
};
struct Proxy : Voter {
  __device__ int vote() const override { return 1 + next->vote(); }
};

__global__ void build(void **at) {
  new (at[0]) Shape, new (at[1]) List, new (at[2]) Moved;
  new (at[3]) Link, new (at[4]) Forward, new (at[5]) Voter, new (at[6]) Proxy;
}

// The ray stays in registers all through the recursion.
// CHECK-LABEL: .entry trace(
// CHECK-NOT:   .local .align
// CHECK:       alloca
// CHECK-NOT:   call
// CHECK:       ret;
extern "C" __global__ void trace(const Shape *world, float *out) {
  // WHY-DAG: shapes.cu:[[@LINE+1]]:{{.*}} of 'List::meet(Ray const&) const' is peeled
  *out = world->meet({out[1], out[2]});
}

// CHECK-LABEL: .entry follow(
// CHECK-NOT:   call
// CHECK:       ret;
extern "C" __global__ void follow(const Link *link, int *out) {
  // WHY-DAG: through 'Forward::follow(int, int) const' became a loop, with at most 0 bytes
  *out = link->follow(0, out[1]);
}

// WHY-DAG: through 'Proxy::vote() const' keeps its calls: it may reach a barrier
// CHECK-LABEL: .entry vote(
// CHECK:       call
extern "C" __global__ void vote(const Voter *voter, int *out) { *out = voter->vote(); }
