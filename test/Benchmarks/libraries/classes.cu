// The classes of calls/shapes.cu, and the kernel that builds them. With -DMANY there are 32.
#include "shape.h"
#include <new>
#include <utility>

__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

struct Sphere final : Shape {
  __device__ float hit(const Ray &ray) const override {
    float3 v{ray.o.x - c.x, ray.o.y - c.y, ray.o.z - c.z};
    float b = dot(v, ray.d), q = b * b - dot(v, v) + r * r;
    return q > 0 ? -b - sqrtf(q) : 1e30f;
  }
};
struct Plane final : Shape {
  __device__ float hit(const Ray &ray) const override {
    return __fdividef(40 * r - dot(ray.o, c), dot(ray.d, c));
  }
  __device__ float shade(float t) const override { return t + r; }
};
template <int width> struct Slab final : Shape {
  __device__ float hit(const Ray &ray) const override {
    float t = c.z - ray.o.z;
    return fabsf(ray.o.x + t * ray.d.x - c.x) < r * width && fabsf(ray.o.y + t * ray.d.y - c.y) < r
               ? t
               : 1e30f;
  }
};

#ifdef MANY
constexpr int slabCount = 30;
#else
constexpr int slabCount = 1;
#endif

template <int... index>
__device__ Shape *buildSlab(void *at, int which, std::integer_sequence<int, index...>) {
  Shape *shape = nullptr;
  ((shape = which == index ? new (at) Slab<index + 1> : shape), ...);
  return shape;
}

__global__ void build(Shape **list, char *pool) {
  int i = threadIdx.x, tag = mix(i) % (2 + slabCount);
  void *at = pool + 64 * i;
  Shape *s = tag == 0   ? new (at) Sphere
             : tag == 1 ? new (at) Plane
                        : buildSlab(at, tag - 2, std::make_integer_sequence<int, slabCount>());
  s->tag = tag;
  s->r = 0.5f + (mix(i + 9) & 15) / 16.f;
  s->c = {(mix(i + 1) & 63) / 8.f - 4, (mix(i + 2) & 63) / 8.f - 4, 5.f + (mix(i + 3) & 15)};
  list[i] = s;
}

Shape **buildShapes(int count) {
  Shape **list = deviceArray<Shape *>(count);
  build<<<1, count>>>(list, deviceArray<char>(64 * count));
  CHECK(cudaDeviceSynchronize());
  return list;
}
