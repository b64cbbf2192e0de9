// What a walk hands on unchanged is inverted once, ahead of the loop. The second call needs no
// frame, so only one place follows a call. Its number takes the lowest bit of the saved `this`.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world %t.ptx | FileCheck %s
// CHECK-LABEL: .entry _Z4walk
// CHECK:       alloca
// CHECK-NOT:   $L
// CHECK:       rcp.rn.f32
// CHECK:       $L{{.*}}:
// CHECK-NOT:   rcp.rn.f32
// CHECK:       or.b64 [[THIS:%[a-z_0-9]+]],
// CHECK-NEXT:  st.local.b64 {{.*}}, [[THIS]];
// CHECK-NOT:   rcp.rn.f32
// CHECK:       and.b64 {{.*}}, -2;
// CHECK-NOT:   rcp.rn.f32

#include <new>

struct Ray {
  float from, along;
};
struct Shape {
  const Shape *left, *right;
  float edge;
  __device__ virtual bool meets(const Ray &ray) const { return ray.from < edge; }
};
struct Node : Shape {
  __device__ bool meets(const Ray &ray) const override {
    if ((edge - ray.from) * (1 / ray.along) < 0)
      return false;
    bool onLeft = left->meets(ray);
    return right->meets(ray) || onLeft;
  }
};

__global__ void build(Shape *shapes) {
  new (shapes) Node();
  new (shapes + 1) Shape();
}
__global__ void walk(const Shape *const *roots, const Ray *rays, bool *out) {
  Ray ray = rays[threadIdx.x];
  out[threadIdx.x] = roots[0]->meets(ray);
}
