// Sphere tracing through a tree of distance fields: primitives, blends and transforms.
// -DBY_HAND: the tree as a list of steps, which a loop runs with stacks of points and distances.
#include "bench.h"
#include "vec.h"
struct Field {
  __device__ virtual float distance(const Vec &p) const = 0;
};
__device__ float ball(Vec p, float radius) { return length(p) - radius; }
__device__ float cube(Vec p, float half) {
  Vec q{fabsf(p.x) - half, fabsf(p.y) - half, fabsf(p.z) - half};
  return length(upper(q, {0, 0, 0})) + fminf(greatest(q), 0);
}
__device__ float ring(Vec p, float radius) {
  return length({sqrtf(p.x * p.x + p.z * p.z) - radius, p.y, 0}) - 0.2f;
}
__device__ float blend(float a, float b, float width) {
  float h = fmaxf(width - fabsf(a - b), 0);
  return fminf(a, b) - h * h * 0.25f / width;
}
#define PRIMITIVE(Name, function)                                                                  \
  struct Name final : Field {                                                                      \
    float size;                                                                                    \
    __device__ Name(float size) : size(size) {}                                                    \
    __device__ float distance(const Vec &p) const override { return function(p, size); }           \
  };
PRIMITIVE(Ball, ball)
PRIMITIVE(Cube, cube)
PRIMITIVE(Ring, ring)
struct Blend final : Field {
  const Field *a, *b;
  float width;
  __device__ Blend(const Field *a, const Field *b, float width) : a(a), b(b), width(width) {}
  __device__ float distance(const Vec &p) const override {
    return blend(a->distance(p), b->distance(p), width);
  }
};
struct Carve final : Field {
  const Field *a, *b;
  __device__ Carve(const Field *a, const Field *b) : a(a), b(b) {}
  __device__ float distance(const Vec &p) const override {
    return fmaxf(a->distance(p), -b->distance(p));
  }
};
struct Moved final : Field {
  const Field *inner;
  Vec by;
  __device__ Moved(const Field *inner, Vec by) : inner(inner), by(by) {}
  __device__ float distance(const Vec &p) const override { return inner->distance(p - by); }
};

struct Step {
  enum Kind { ball, cube, ring, blend, carve, move, moveBack } kind;
  Vec argument;
};
__device__ float run(const Step *steps, int count, Vec p) {
  Vec points[8];
  float distances[8], top = 0;
  int pointCount = 0, distanceCount = 0;
  for (int i = 0; i < count; ++i) {
    const Step &step = steps[i];
    if (step.kind <= Step::ring)
      distances[distanceCount++] = top;
    switch (step.kind) {
    case Step::ball:
      top = ball(p, step.argument.x);
      break;
    case Step::cube:
      top = cube(p, step.argument.x);
      break;
    case Step::ring:
      top = ring(p, step.argument.x);
      break;
    case Step::blend:
      top = blend(distances[--distanceCount], top, step.argument.x);
      break;
    case Step::carve:
      top = fmaxf(distances[--distanceCount], -top);
      break;
    case Step::move:
      points[pointCount++] = p;
      p = p - step.argument;
      break;
    case Step::moveBack:
      p = points[--pointCount];
      break;
    }
  }
  return top;
}

struct Scene {
  const Field *root;
  int count;
  Step steps[256];

  // Makes both forms of a tree.
  template <int depth> __device__ const Field *grow(uint32_t seed) {
    seed = mix(seed);
    float size = 0.4f + (seed >> 8 & 7) / 16.f;
    if constexpr (depth == 0) {
      steps[count++] = {Step::Kind(seed % 3), {size}};
      return seed % 3 == 0   ? (Field *)new Ball(size)
             : seed % 3 == 1 ? (Field *)new Cube(size)
                             : new Ring(size);
    } else {
      Vec by = Vec{depth % 2 ? 0.5f : 0.1f, depth % 2 ? 0.1f : -0.5f, 0.1f} * depth;
      const Field *parts[2];
#pragma unroll 1
      for (int side = 0; side < 2; ++side) {
        if (side)
          steps[count++] = {Step::move, by};
        parts[side] = grow<depth - 1>(seed + side);
      }
      steps[count++] = {Step::moveBack};
      bool carves = depth == 1 && seed % 3 == 0;
      steps[count++] = {carves ? Step::carve : Step::blend, {size}};
      const Field *moved = new Moved(parts[1], by);
      return carves ? (Field *)new Carve(parts[0], moved) : new Blend(parts[0], moved, size);
    }
  }
};
__global__ void build(Scene *scene) {
  scene->count = 0;
  scene->root = scene->grow<4>(1);
}
__global__ void march(const Scene *scene, float *depths, int side) {
  int pixel = blockIdx.x * blockDim.x + threadIdx.x;
  Vec along{1.f * (pixel % side) / side - 0.3f, 1.f * (pixel / side) / side - 0.7f, 1};
  along = along * (1 / length(along));
  float t = 0;
  for (int step = 0; step < 24 && t < 12; ++step) {
    Vec p = Vec{0, 0, -6} + along * t;
#ifdef BY_HAND
    float distance = run(scene->steps, scene->count, p);
#else
    float distance = scene->root->distance(p);
#endif
    t += distance;
    if (distance < 1e-3f)
      break;
  }
  depths[pixel] = fminf(t, 12);
}
int main() {
  const int side = 1024;
  Scene *scene = deviceArray<Scene>(1);
  build<<<1, 1>>>(scene);
  float *depths = deviceArray<float>(side * side);
  report("fields", depths, side * side,
         [&] { march<<<side * side / 128, 128>>>(scene, depths, side); });
}
