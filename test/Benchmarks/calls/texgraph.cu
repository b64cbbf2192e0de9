// Bakes an atlas of procedural materials, each a graph of texture nodes that return colours.
// -DBY_HAND: the nodes have tags, and sample() switches and recurses directly.
#include "bench.h"
#include "vec.h"

enum Tag { SOLID, GRADIENT, NOISE, CHECKER, BLEND, TINT, WARP };
#ifdef BY_HAND
struct Texture {
  Tag tag;
  __device__ explicit Texture(Tag tag) : tag(tag) {}
  __device__ Vec sample(float u, float v) const;
};
#else
struct Texture {
  __device__ explicit Texture(Tag) {}
  __device__ virtual Vec sample(float u, float v) const = 0;
};
#endif
using Input = const Texture *;

__device__ Vec between(Vec a, Vec b, float t) { return a + (b - a) * t; }
__device__ float lattice(int x, int y) { return (mix(x * 7919u + y * 104729u) >> 8) / 16777216.f; }

struct Solid : Texture {
  Vec colour;
  __device__ explicit Solid(Vec colour) : Texture(SOLID), colour(colour) {}
  __device__ Vec sample(float, float) const { return colour; }
};
struct Gradient : Texture {
  Vec from, to;
  __device__ Gradient(Vec from, Vec to) : Texture(GRADIENT), from(from), to(to) {}
  __device__ Vec sample(float u, float v) const {
    return between(from, to, __saturatef(0.5f * (u + v)));
  }
};
struct Noise : Texture {
  float scale;
  int octaves;
  __device__ Noise(float scale, int octaves) : Texture(NOISE), scale(scale), octaves(octaves) {}
  __device__ Vec sample(float u, float v) const {
    float sum = 0, weight = 0.5f, k = scale;
    for (int o = 0; o < octaves; ++o, weight *= 0.5f, k *= 2) {
      int x = floorf(u * k), y = floorf(v * k);
      float s = u * k - x, t = v * k - y;
      s = s * s * (3 - 2 * s), t = t * t * (3 - 2 * t);
      sum += weight * ((1 - t) * ((1 - s) * lattice(x, y) + s * lattice(x + 1, y)) +
                       t * ((1 - s) * lattice(x, y + 1) + s * lattice(x + 1, y + 1)));
    }
    return {sum, sum * sum, 1 - sum};
  }
};
struct Checker : Texture {
  Input even, odd;
  float cells;
  __device__ Checker(Input even, Input odd, float cells)
      : Texture(CHECKER), even(even), odd(odd), cells(cells) {}
  __device__ Vec sample(float u, float v) const {
    return ((int(floorf(u * cells)) + int(floorf(v * cells))) & 1 ? odd : even)->sample(u, v);
  }
};
struct Blend : Texture {
  Input a, b, mask;
  __device__ Blend(Input a, Input b, Input mask) : Texture(BLEND), a(a), b(b), mask(mask) {}
  __device__ Vec sample(float u, float v) const {
    return between(a->sample(u, v), b->sample(u, v), mask->sample(u, v).x);
  }
};
struct Tint : Texture {
  Input source;
  Vec gain;
  __device__ Tint(Input source, Vec gain) : Texture(TINT), source(source), gain(gain) {}
  __device__ Vec sample(float u, float v) const {
    return lower(source->sample(u, v) * gain, {1, 1, 1});
  }
};
struct Warp : Texture {
  Input source, offset;
  float amount;
  __device__ Warp(Input source, Input offset, float amount)
      : Texture(WARP), source(source), offset(offset), amount(amount) {}
  __device__ Vec sample(float u, float v) const {
    Vec d = offset->sample(u, v);
    return source->sample(u + amount * d.x, v + amount * d.z);
  }
};

#ifdef BY_HAND
__device__ Vec Texture::sample(float u, float v) const {
  switch (tag) {
  case SOLID:
    return static_cast<const Solid *>(this)->sample(u, v);
  case GRADIENT:
    return static_cast<const Gradient *>(this)->sample(u, v);
  case NOISE:
    return static_cast<const Noise *>(this)->sample(u, v);
  case CHECKER:
    return static_cast<const Checker *>(this)->sample(u, v);
  case BLEND:
    return static_cast<const Blend *>(this)->sample(u, v);
  case TINT:
    return static_cast<const Tint *>(this)->sample(u, v);
  default:
    return static_cast<const Warp *>(this)->sample(u, v);
  }
}
#endif

__global__ void make_materials(Input *materials) {
  Input coarse = new Noise(4, 2), fine = new Noise(24, 3);
  Input rust = new Solid({0.6f, 0.25f, 0.1f}), chalk = new Solid({0.9f, 0.9f, 0.85f});
  Input sky = new Gradient({0.2f, 0.4f, 0.9f}, {0.9f, 0.8f, 0.6f});
  Input marble = new Warp(new Blend(chalk, sky, fine), coarse, 0.2f);
  Input tiles = new Checker(marble, new Tint(fine, {1.2f, 0.7f, 0.5f}), 8);
  materials[0] = marble, materials[1] = tiles;
  materials[2] = new Blend(new Tint(tiles, {0.8f, 0.9f, 1.1f}), rust, coarse);
  materials[3] = new Tint(new Warp(new Checker(rust, sky, 12), coarse, 0.1f), {1.1f, 1, 0.9f});
}

__global__ void bake(const Input *materials, int count, int side, int samples, float *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  Input material = materials[(x / 256 + y / 256) % count];
  Vec sum = {0, 0, 0};
  for (int s = 0; s < samples; ++s) {
    float shift = (s + 0.5f) / samples;
    sum = sum + material->sample((x + shift) / side, (y + 1 - shift) / side);
  }
  out[y * side + x] = dot(sum, {0.2126f, 0.7152f, 0.0722f}) / samples;
}

int main() {
  const int side = 2048;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  auto materials = deviceArray<Input>(4);
  make_materials<<<1, 1>>>(materials);
  float *out = deviceArray<float>(side * side);
  report("texgraph", out, side * side,
         [&] { bake<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(materials, 4, side, 4, out); });
}
