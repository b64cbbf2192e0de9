// Bodies with two interfaces and a virtual base, so that calls go through thunks.
// -DBY_HAND: a list of type tags and a switch.
#include "bench.h"
#include <new>
struct Placed {
  float position, strength;
};
struct Force : virtual Placed {
  __device__ virtual float force(float x) const = 0;
};
struct Drag : virtual Placed {
  __device__ virtual float drag(float x, float speed) const = 0;
};
#define BODY(Name, pull, friction)                                                                 \
  struct Name final : Force, Drag {                                                                \
    __device__ float force(float x) const override { return pull; }                                \
    __device__ float drag(float x, float speed) const override { return friction; }                \
  };
BODY(Spring, strength *(position - x), 0.1f * speed)
BODY(Well, __fdividef(strength *(position - x), 1 + (position - x) * (position - x)), 0)
BODY(Wall, fminf(position - x, 0) * strength, x > position ? speed * (x - position) : 0)
BODY(Fluid, 0.1f * strength, strength * speed * fabsf(speed))
struct Entry {
  const Force *force;
  const Drag *drag;
  const void *body;
  int tag;
};

template <class Body> __device__ Entry make(void *at, int tag, uint32_t seed) {
  Body *body = new (at) Body;
  body->position = (seed & 15) / 8.f;
  body->strength = 0.5f + (seed >> 4 & 7) / 8.f;
  return {body, body, body, tag};
}
__global__ void build(Entry *list, char *pool) {
  uint32_t i = threadIdx.x, tag = mix(i) % 4, seed = mix(i + 77);
  void *at = pool + 64 * i;
  list[i] = tag == 0   ? make<Spring>(at, tag, seed)
            : tag == 1 ? make<Well>(at, tag, seed)
            : tag == 2 ? make<Wall>(at, tag, seed)
                       : make<Fluid>(at, tag, seed);
}
template <class Body> __device__ float acceleration(const void *body, float x, float speed) {
  return ((const Body *)body)->force(x) - ((const Body *)body)->drag(x, speed);
}
__global__ void move(const Entry *list, int count, int steps, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = (mix(i) & 255) / 128.f, speed = 0;
  for (int s = 0; s < steps; ++s) {
    float a = 0;
    for (int k = 0; k < count; ++k) {
      const Entry &e = list[k];
#ifdef BY_HAND
      a += e.tag == 0   ? acceleration<Spring>(e.body, x, speed)
           : e.tag == 1 ? acceleration<Well>(e.body, x, speed)
           : e.tag == 2 ? acceleration<Wall>(e.body, x, speed)
                        : acceleration<Fluid>(e.body, x, speed);
#else
      a += e.force->force(x) - e.drag->drag(x, speed);
#endif
    }
    speed += 0.02f * a;
    x += 0.02f * speed;
  }
  out[i] = x;
}
int main() {
  const int n = 1 << 21, count = 16;
  Entry *list = deviceArray<Entry>(count);
  build<<<1, count>>>(list, deviceArray<char>(64 * count));
  float *out = deviceArray<float>(n);
  report("bases", out, n, [&] { move<<<n / 256, 256>>>(list, count, 10, out); });
}
