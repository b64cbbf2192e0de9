// Flattens a stack of layers, one pixel per thread. A layer has a shape, an optional mask shape and
// a pointer to its blend function. -DBY_HAND: shapes have tags and the blend mode is an enum.
#include "bench.h"
#include "vec.h"

using Color = Vec;

namespace blend {
__device__ Color normal(Color, Color top) { return top; }
__device__ Color multiply(Color base, Color top) { return base * top; }
__device__ Color screen(Color base, Color top) { return base + top - base * top; }
__device__ Color darken(Color base, Color top) { return lower(base, top); }
__device__ Color difference(Color base, Color top) { return upper(base, top) - lower(base, top); }
__device__ Color overlay(Color base, Color top) {
  auto one = [](float b, float t) { return b < .5f ? 2 * b * t : 1 - 2 * (1 - b) * (1 - t); };
  return {one(base.x, top.x), one(base.y, top.y), one(base.z, top.z)};
}
__device__ Color softLight(Color base, Color top) {
  auto one = [](float b, float t) {
    return t < .5f ? b - (1 - 2 * t) * b * (1 - b) : b + (2 * t - 1) * (sqrtf(fmaxf(b, 0)) - b);
  };
  return {one(base.x, top.x), one(base.y, top.y), one(base.z, top.z)};
}

constexpr int count = 7;
#ifdef BY_HAND
enum Mode { Normal, Multiply, Screen, Darken, Difference, Overlay, SoftLight };
__device__ const Mode menu[count] = {Normal,     Multiply, Screen,   Darken,
                                     Difference, Overlay,  SoftLight};
__device__ inline Color apply(Mode mode, Color base, Color top) {
  switch (mode) {
  case Normal:
    return normal(base, top);
  case Multiply:
    return multiply(base, top);
  case Screen:
    return screen(base, top);
  case Darken:
    return darken(base, top);
  case Difference:
    return difference(base, top);
  case Overlay:
    return overlay(base, top);
  default:
    return softLight(base, top);
  }
}
#else
using Mode = Color (*)(Color, Color);
__device__ const Mode menu[count] = {normal,     multiply, screen,   darken,
                                     difference, overlay,  softLight};
__device__ inline Color apply(Mode mode, Color base, Color top) { return mode(base, top); }
#endif
} // namespace blend

struct Shape {
  enum Tag { kDisc, kRoundedBox, kStroke, kRing };
  float2 origin;
  // distance() is signed, and its argument is relative to the origin.
#ifdef BY_HAND
  Tag tag;
  __device__ Shape(Tag t, float2 o) : origin(o), tag(t) {}
  __device__ float distance(float x, float y) const;
#else
  __device__ Shape(Tag, float2 o) : origin(o) {}
  __device__ virtual ~Shape() {}
  __device__ virtual float distance(float x, float y) const = 0;
#endif
  __device__ float coverage(float2 p, float feather) const {
    return __saturatef(.5f - distance(p.x - origin.x, p.y - origin.y) / feather);
  }
};

struct Disc final : Shape {
  float radius;
  __device__ Disc(float2 o, float r) : Shape(kDisc, o), radius(r) {}
  __device__ float distance(float x, float y) const { return sqrtf(x * x + y * y) - radius; }
};

struct RoundedBox final : Shape {
  float w, h, corner;
  __device__ RoundedBox(float2 o, float w, float h, float c)
      : Shape(kRoundedBox, o), w(w), h(h), corner(c) {}
  __device__ float distance(float x, float y) const {
    float dx = fabsf(x) - w, dy = fabsf(y) - h, ox = fmaxf(dx, 0), oy = fmaxf(dy, 0);
    return sqrtf(ox * ox + oy * oy) + fminf(fmaxf(dx, dy), 0) - corner;
  }
};

struct Stroke final : Shape {
  float dx, dy, width;
  __device__ Stroke(float2 o, float dx, float dy, float w)
      : Shape(kStroke, o), dx(dx), dy(dy), width(w) {}
  __device__ float distance(float x, float y) const {
    float t = __saturatef((x * dx + y * dy) / (dx * dx + dy * dy));
    x -= t * dx, y -= t * dy;
    return sqrtf(x * x + y * y) - width;
  }
};

struct Ring final : Shape {
  float radius, width;
  __device__ Ring(float2 o, float r, float w) : Shape(kRing, o), radius(r), width(w) {}
  __device__ float distance(float x, float y) const {
    return fabsf(sqrtf(x * x + y * y) - radius) - width;
  }
};

#ifdef BY_HAND
__device__ float Shape::distance(float x, float y) const {
  switch (tag) {
  case kDisc:
    return static_cast<const Disc *>(this)->distance(x, y);
  case kRoundedBox:
    return static_cast<const RoundedBox *>(this)->distance(x, y);
  case kStroke:
    return static_cast<const Stroke *>(this)->distance(x, y);
  default:
    return static_cast<const Ring *>(this)->distance(x, y);
  }
}
#endif

struct Layer {
  const Shape *shape, *mask;
  blend::Mode mode;
  Color fill;
  float opacity, feather;
};

__device__ float roll(uint32_t &s) { return ((s = mix(s + 1)) >> 8) / 16777216.f; }

__device__ Shape *randomShape(uint32_t &s) {
  float2 at{roll(s), roll(s)};
  float a = .15f + .35f * roll(s), b = .1f + .3f * roll(s);
  switch (mix(s) % 4) {
  case 0:
    return new Disc(at, a);
  case 1:
    return new RoundedBox(at, a, b, .03f);
  case 2:
    return new Stroke(at, a, 2 * b - .5f, .08f);
  default:
    return new Ring(at, a, b / 3);
  }
}

__global__ void makeDocument(Layer *layers) {
  uint32_t s = mix(threadIdx.x + 77);
  Layer &layer = layers[threadIdx.x];
  layer.shape = randomShape(s);
  layer.mask = threadIdx.x % 5 == 4 ? randomShape(s) : nullptr;
  layer.mode = blend::menu[s % blend::count];
  layer.fill = {roll(s), roll(s), roll(s)};
  layer.opacity = .3f + .6f * roll(s);
  layer.feather = .002f + .03f * roll(s);
}

__global__ void flatten(const Layer *__restrict__ layers, int depth, float *luma, int side) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float2 p{(x + .5f) / side, (y + .5f) / side};
  Color color{.8f, .8f * p.x, .8f * p.y};
  for (const Layer *l = layers; l != layers + depth; ++l) {
    float alpha = l->opacity * l->shape->coverage(p, l->feather);
    if (alpha == 0)
      continue;
    if (l->mask)
      alpha *= 1 - l->mask->coverage(p, l->feather);
    color = color + (blend::apply(l->mode, color, l->fill) - color) * alpha;
  }
  luma[y * side + x] = dot(color, {.2126f, .7152f, .0722f});
}

int main() {
  const int side = 2048, depth = 48;
  Layer *layers = deviceArray<Layer>(depth);
  makeDocument<<<1, depth>>>(layers);
  float *luma = deviceArray<float>(side * side);
  report("composite", luma, side * side,
         [&] { flatten<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(layers, depth, luma, side); });
}
