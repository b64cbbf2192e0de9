// Tiled deferred shading: each block shades a tile with its own list of 4 to 27 lights.
// -DBY_HAND: the lights have tags, and shade() switches.
#include "bench.h"
#include "vec.h"

struct Surface {
  Vec position, normal, view, albedo;
  float roughness;
};
__device__ float unit(uint32_t seed) { return (mix(seed) >> 8) / 16777216.f; }
__device__ Vec normalized(Vec a) { return a * rsqrtf(dot(a, a) + 1e-12f); }

// Lambert plus GGX, times the cosine.
__device__ Vec scatter(const Surface &s, Vec l) {
  Vec h = normalized(l + s.view);
  float nl = fmaxf(dot(s.normal, l), 0), nh = dot(s.normal, h), a2 = s.roughness * s.roughness;
  float d = nh * nh * (a2 - 1) + 1, f = 1 - dot(h, l), f2 = f * f;
  float specular = a2 / (12.566f * d * d) * (0.04f + 0.96f * f2 * f2 * f);
  return (s.albedo * 0.3183f + Vec{specular, specular, specular}) * nl;
}

enum Tag { SUN, BULB, SPOT, TUBE, PANEL };
struct Light {
  Vec colour;
#ifdef BY_HAND
  Tag tag;
  __device__ Light(Tag tag, Vec colour) : colour(colour), tag(tag) {}
  __device__ Vec shade(const Surface &s) const;
#else
  __device__ Light(Tag, Vec colour) : colour(colour) {}
  __device__ virtual Vec shade(const Surface &s) const = 0;
#endif
};
struct Sun : Light {
  Vec direction;
  __device__ Sun(Vec colour, Vec direction) : Light(SUN, colour), direction(direction) {}
  __device__ Vec shade(const Surface &s) const {
    return scatter(s, direction) * colour * expf(-0.2f / fmaxf(direction.z, 0.05f));
  }
};
struct Bulb : Light {
  Vec at;
  float range;
  __device__ Bulb(Vec colour, Vec at, float range) : Light(BULB, colour), at(at), range(range) {}
  __device__ Vec shade(const Surface &s) const {
    Vec d = at - s.position;
    float r2 = dot(d, d), window = 1 - r2 / (range * range);
    if (window <= 0)
      return {0, 0, 0};
    return scatter(s, normalized(d)) * colour * (window * window / (r2 + 0.01f));
  }
};
struct Spot : Light {
  Vec at, axis;
  float edge;
  __device__ Spot(Vec colour, Vec at, Vec axis, float edge)
      : Light(SPOT, colour), at(at), axis(axis), edge(edge) {}
  __device__ Vec shade(const Surface &s) const {
    Vec d = at - s.position, l = normalized(d);
    float t = __saturatef((dot(l, axis) - edge) / (1 - edge));
    if (t == 0)
      return {0, 0, 0};
    return scatter(s, l) * colour * (t * t * (3 - 2 * t) / dot(d, d));
  }
};
struct Tube : Light {
  Vec at, span;
  __device__ Tube(Vec colour, Vec at, Vec span) : Light(TUBE, colour), at(at), span(span) {}
  __device__ Vec shade(const Surface &s) const {
    Vec a = at - s.position, b = a + span;
    Vec nearest = a + span * __saturatef(-dot(a, span) / dot(span, span));
    return scatter(s, normalized(nearest)) * colour * (2 / (length(a) * length(b) + dot(a, b) + 2));
  }
};
struct Panel : Light { // faces down; sampled on a grid
  Vec at;
  int grid;
  __device__ Panel(Vec colour, Vec at, int grid) : Light(PANEL, colour), at(at), grid(grid) {}
  __device__ Vec shade(const Surface &s) const {
    Vec sum = {0, 0, 0};
    for (int i = 0; i < grid; ++i)
      for (int j = 0; j < grid; ++j) {
        Vec d = at + Vec{0.3f * i, 0.3f * j, 0} - s.position, l = normalized(d);
        sum = sum + scatter(s, l) * (fmaxf(l.z, 0) / dot(d, d));
      }
    return sum * colour * (1.f / (grid * grid));
  }
};

#ifdef BY_HAND
__device__ Vec Light::shade(const Surface &s) const {
  switch (tag) {
  case SUN:
    return static_cast<const Sun *>(this)->shade(s);
  case BULB:
    return static_cast<const Bulb *>(this)->shade(s);
  case SPOT:
    return static_cast<const Spot *>(this)->shade(s);
  case TUBE:
    return static_cast<const Tube *>(this)->shade(s);
  default:
    return static_cast<const Panel *>(this)->shade(s);
  }
}
#endif

__global__ void make_lights(Light **lights) {
  uint32_t i = threadIdx.x, k = 16 * i;
  Vec colour = {1 + unit(k), 1 + unit(k + 1), 1 + unit(k + 2)};
  Vec at = {4 * unit(k + 3), 4 * unit(k + 4), 1 + unit(k + 5)};
  Vec axis = normalized({unit(k + 6) - 0.5f, unit(k + 7) - 0.5f, 1});
  switch (mix(k + 8) % 8) {
  case 0:
    lights[i] = new Sun(colour * 0.1f, axis);
    break;
  case 1:
    lights[i] = new Tube(colour, at, {axis.z, axis.x, 0});
    break;
  case 2:
    lights[i] = new Panel(colour, at, 2 + i % 2);
    break;
  case 3:
  case 4:
    lights[i] = new Spot(colour, at, axis, 0.4f);
    break;
  default:
    lights[i] = new Bulb(colour, at, 3.5f);
  }
}

constexpr int MAX_PER_TILE = 32;
struct Tile {
  int count, light[MAX_PER_TILE];
};
__global__ void make_tiles(Tile *tiles, int n_lights) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  tiles[t].count = 4 + mix(t) % 24;
  for (int k = 0; k < tiles[t].count; ++k)
    tiles[t].light[k] = mix(t * MAX_PER_TILE + k + 1) % n_lights;
}

__global__ void shade_tiles(Light *const *lights, const Tile *tiles, int side, float *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const Tile &tile = tiles[blockIdx.y * gridDim.x + blockIdx.x];
  float u = 4.f * x / side, v = 4.f * y / side;
  Vec p = {u, v, 0.1f * (__sinf(3 * u) + __sinf(2 * v))};
  Surface s = {p,
               normalized({-0.3f * __cosf(3 * u), -0.2f * __cosf(2 * v), 1}),
               normalized(Vec{2, 2, 6} - p),
               {0.2f + 0.1f * u, 0.5f, 0.7f - 0.1f * v},
               0.3f + 0.1f * u};
  Vec sum = {0, 0, 0};
  for (int k = 0; k < tile.count; ++k)
    sum = sum + lights[tile.light[k]]->shade(s);
  out[y * side + x] = dot(sum, {0.2126f, 0.7152f, 0.0722f});
}

int main() {
  const int side = 2048, across = side / 16, n_lights = 128;
  auto lights = deviceArray<Light *>(n_lights);
  Tile *tiles = deviceArray<Tile>(across * across);
  make_lights<<<1, n_lights>>>(lights);
  make_tiles<<<across, across>>>(tiles, n_lights);
  float *out = deviceArray<float>(side * side);
  report("lightlists", out, side * side,
         [&] { shade_tiles<<<dim3(across, across), dim3(16, 16)>>>(lights, tiles, side, out); });
}
