// Particle transport: each thread steps through polymorphic materials, so the lanes of a warp
// diverge. -DBY_HAND: a type tag and a switch instead of the virtual calls.
// -DON_HOST: the host builds the objects, for portable-calls.
#include "bench.h"
#include <new>
struct Particle {
  float energy, x;
  uint32_t seed;
};
__device__ float uniform(Particle &p) {
  p.seed = p.seed * 1664525u + 1013904223u;
  return (p.seed >> 8) / 16777216.f;
}
struct Material {
  int tag;
  float density;
  __device__ virtual float meanFreePath(float energy) const = 0;
  __device__ virtual void collide(Particle &) const = 0;
};
#define MATERIAL(Name, path, effect)                                                               \
  struct Name final : Material {                                                                   \
    __device__ float meanFreePath(float e) const override { return path; }                         \
    __device__ void collide(Particle &p) const override { effect; }                                \
  };
MATERIAL(Water, density *e + 0.1f, p.energy *= 0.99f + 0.01f * uniform(p))
MATERIAL(Lead, density * 0.1f, p.energy -= 0.002f * p.energy * uniform(p))
MATERIAL(Air, density + 2 * e, p.x += 0.01f * uniform(p))
MATERIAL(Fuel, density * e * e + 0.2f, p.energy += 0.004f * uniform(p))
BUILDER Material *create(int i, char *pool) {
  int tag = mix(i) % 4;
  void *at = pool + 32 * i;
  Material *m = tag == 0   ? (Material *)new (at) Water
                : tag == 1 ? (Material *)new (at) Lead
                : tag == 2 ? (Material *)new (at) Air
                           : new (at) Fuel;
  m->tag = tag;
  m->density = 1 + (mix(i + 5) & 7) / 8.f;
  return m;
}
template <class M> __device__ void advance(const M *m, Particle &p) {
  p.x += m->meanFreePath(p.energy) * uniform(p);
  m->collide(p);
}
__global__ void transport(Material *const *list, int steps, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Particle p{1, 0, mix(i)};
  for (int s = 0; s < steps; ++s) {
    const Material *m = list[p.seed >> 26];
#ifdef BY_HAND
    if (m->tag == 0)
      advance((const Water *)m, p);
    else if (m->tag == 1)
      advance((const Lead *)m, p);
    else if (m->tag == 2)
      advance((const Air *)m, p);
    else
      advance((const Fuel *)m, p);
#else
    advance(m, p);
#endif
  }
  out[i] = p.x + p.energy;
}
int main() {
  const int n = 1 << 21;
  Material **list = buildObjects<Material, create>(64, 32);
  float *out = deviceArray<float>(n);
  report("particles", out, n, [&] { transport<<<n / 256, 256>>>(list, 100, out); });
}
