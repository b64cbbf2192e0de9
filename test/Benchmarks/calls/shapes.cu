// Rays against a list of polymorphic shapes: one virtual call per ray and shape.
// -DBY_HAND: a type tag and a switch instead of the virtual call.
// -DON_HOST: the host builds the objects, for portable-calls.
#include "bench.h"
#include <new>
struct Ray {
  float3 o, d;
};
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
struct Shape {
  int tag;
  float3 c;
  float r;
  __device__ virtual float hit(const Ray &) const = 0;
  __device__ virtual float shade(float t) const { return t * r; }
};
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
struct Slab final : Shape {
  __device__ float hit(const Ray &ray) const override {
    float t = c.z - ray.o.z;
    return fabsf(ray.o.x + t * ray.d.x - c.x) < r && fabsf(ray.o.y + t * ray.d.y - c.y) < r ? t
                                                                                            : 1e30f;
  }
};
BUILDER Shape *create(int i, char *pool) {
  int tag = mix(i) % 3;
  void *at = pool + 64 * i;
  Shape *s = tag == 0   ? (Shape *)new (at) Sphere
             : tag == 1 ? (Shape *)new (at) Plane
                        : new (at) Slab;
  s->tag = tag;
  s->r = 0.5f + (mix(i + 9) & 15) / 16.f;
  s->c = {(mix(i + 1) & 63) / 8.f - 4, (mix(i + 2) & 63) / 8.f - 4, 5.f + (mix(i + 3) & 15)};
  return s;
}
__device__ float hit(const Shape *s, const Ray &ray) {
#ifdef BY_HAND
  return s->tag == 0   ? ((const Sphere *)s)->hit(ray)
         : s->tag == 1 ? ((const Plane *)s)->hit(ray)
                       : ((const Slab *)s)->hit(ray);
#else
  return s->hit(ray);
#endif
}
__device__ float shade(const Shape *s, float t) {
#ifdef BY_HAND
  return s->tag == 1 ? ((const Plane *)s)->shade(t) : s->Shape::shade(t);
#else
  return s->shade(t);
#endif
}
__global__ void trace(Shape *const *list, int count, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Ray ray{{0, 0, 0}, {((i & 2047) - 1024) / 4096.f, ((i >> 11) - 512) / 4096.f, 0.96f}};
  float best = 100;
  int which = 0;
  for (int k = 0; k < count; ++k) {
    float t = hit(list[k], ray);
    if (t > 0 && t < best) {
      best = t;
      which = k;
    }
  }
  out[i] = shade(list[which], best);
}
int main() {
  const int n = 1 << 21, count = 256;
  Shape **list = buildObjects<Shape, create>(count, 64);
  float *out = deviceArray<float>(n);
  report("shapes", out, n, [&] { trace<<<n / 256, 256>>>(list, count, out); });
}
