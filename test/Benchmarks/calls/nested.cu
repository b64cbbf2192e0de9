// Indirect calls inside indirect calls: virtual materials that sample virtual textures.
// -DBY_HAND: type tags and switches at both levels.
#include "bench.h"
#include <new>
struct Hit {
  float u, v, cosine;
};
struct Texture {
  int tag;
  float scale;
  float3 colour;
  __device__ virtual float3 sample(float u, float v) const = 0;
};
__device__ float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
struct Solid final : Texture {
  __device__ float3 sample(float, float) const override { return colour; }
};
struct Checker final : Texture {
  __device__ float3 sample(float u, float v) const override {
    return colour * ((int(u * scale) + int(v * scale)) & 1 ? 0.2f : 1);
  }
};
struct Ripple final : Texture {
  __device__ float3 sample(float u, float v) const override {
    return colour * (1 + 0.5f * __sinf(scale * (u + v)));
  }
};
__device__ float3 sample(const Texture *t, const Hit &hit) {
#ifdef BY_HAND
  return t->tag == 0   ? ((const Solid *)t)->sample(hit.u, hit.v)
         : t->tag == 1 ? ((const Checker *)t)->sample(hit.u, hit.v)
                       : ((const Ripple *)t)->sample(hit.u, hit.v);
#else
  return t->sample(hit.u, hit.v);
#endif
}
struct Material {
  int tag;
  const Texture *base, *coat;
  __device__ virtual float3 shade(const Hit &) const = 0;
};
struct Matte final : Material {
  __device__ float3 shade(const Hit &hit) const override { return sample(base, hit) * hit.cosine; }
};
struct Lamp final : Material {
  __device__ float3 shade(const Hit &hit) const override { return sample(coat, hit) * 4; }
};
struct Lacquer final : Material {
  __device__ float3 shade(const Hit &hit) const override {
    float rim = (1 - hit.cosine) * (1 - hit.cosine);
    return sample(base, hit) * (1 - rim) + sample(coat, hit) * rim;
  }
};
__device__ const Texture *makeTexture(void *at, uint32_t seed) {
  int tag = mix(seed) % 3;
  Texture *t = tag == 0   ? (Texture *)new (at) Solid
               : tag == 1 ? (Texture *)new (at) Checker
                          : new (at) Ripple;
  t->tag = tag;
  t->scale = 2 + (seed & 7);
  t->colour = {0.5f, (seed & 3) / 4.f, 0.25f};
  return t;
}
__global__ void build(Material **list, char *pool) {
  int i = threadIdx.x, tag = mix(i + 1000) % 3;
  char *at = pool + 192 * i;
  Material *m = tag == 0   ? (Material *)new (at) Matte
                : tag == 1 ? (Material *)new (at) Lamp
                           : new (at) Lacquer;
  m->tag = tag;
  m->base = makeTexture(at + 64, 2 * i);
  m->coat = makeTexture(at + 128, 2 * i + 1);
  list[i] = m;
}
__global__ void render(Material *const *list, int samples, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float3 sum{0, 0, 0};
  for (int s = 0; s < samples; ++s) {
    // Neighbouring pixels see the same material.
    const Material *m = list[(i / 16 + s) & 63];
    Hit hit{((i + s) & 255) / 256.f, (s & 15) / 16.f, (i & 63) / 64.f};
#ifdef BY_HAND
    sum = sum + (m->tag == 0   ? ((const Matte *)m)->shade(hit)
                 : m->tag == 1 ? ((const Lamp *)m)->shade(hit)
                               : ((const Lacquer *)m)->shade(hit));
#else
    sum = sum + m->shade(hit);
#endif
  }
  out[i] = sum.x + 2 * sum.y + 3 * sum.z;
}
int main() {
  const int n = 1 << 21;
  Material **list = deviceArray<Material *>(64);
  build<<<1, 64>>>(list, deviceArray<char>(192 * 64));
  float *out = deviceArray<float>(n);
  report("nested", out, n, [&] { render<<<n / 256, 256>>>(list, 64, out); });
}
