// A path tracer over a bounding-volume hierarchy of instances, each of which places a hierarchy of
// spheres and tiles. Materials sample textures, and a checker holds two other textures.
// -DBY_HAND: type tags, and a loop with a stack of nodes for each of the two levels.
#include "bench.h"
#include "vec.h"
struct Ray {
  Vec from, along;
};
struct Box {
  Vec low, high;
  __device__ bool meets(const Ray &ray, float nearest) const {
    Vec inverse{1 / ray.along.x, 1 / ray.along.y, 1 / ray.along.z};
    Vec a = (low - ray.from) * inverse, b = (high - ray.from) * inverse;
    return fmaxf(greatest(lower(a, b)), 0) <= fminf(least(upper(a, b)), nearest);
  }
};
struct Material;
struct Hit {
  float t;
  Vec normal;
  const Material *material;
};
__device__ float noise(uint32_t &state) { return ((state = mix(state + 1)) >> 8) / 8388608.f - 1; }

struct Texture {
  int tag;
  __device__ virtual float at(const Vec &p) const = 0;
};
struct Plain final : Texture {
  float shade;
  __device__ Plain(float shade) : shade(shade) { tag = 0; }
  __device__ float at(const Vec &) const override { return shade; }
};
struct Stripes final : Texture {
  __device__ Stripes() { tag = 1; }
  __device__ float at(const Vec &p) const override { return 0.6f + 0.3f * __sinf(5 * p.x + p.y); }
};
struct Checker final : Texture {
  const Texture *even, *odd;
  __device__ Checker(const Texture *even, const Texture *odd) : even(even), odd(odd) { tag = 2; }
  __device__ const Texture *pick(const Vec &p) const {
    return int(floorf(p.x) + floorf(p.z)) & 1 ? odd : even;
  }
  __device__ float at(const Vec &p) const override { return pick(p)->at(p); }
};
__device__ float sample(const Texture *texture, const Vec &p) {
#ifdef BY_HAND
  while (texture->tag == 2)
    texture = ((const Checker *)texture)->pick(p);
  return texture->tag ? ((const Stripes *)texture)->at(p) : ((const Plain *)texture)->at(p);
#else
  return texture->at(p);
#endif
}

struct Material {
  int tag;
  const Texture *texture;
  __device__ virtual float scatter(const Hit &hit, Ray &ray, uint32_t &state) const = 0;
};
struct Diffuse final : Material {
  __device__ float scatter(const Hit &hit, Ray &ray, uint32_t &state) const override {
    float x = noise(state), y = noise(state), z = noise(state);
    ray = {ray.from + ray.along * hit.t, hit.normal + Vec{x, y, z} * 0.5f};
    return sample(texture, ray.from);
  }
};
struct Metal final : Material {
  __device__ float scatter(const Hit &hit, Ray &ray, uint32_t &) const override {
    ray = {ray.from + ray.along * hit.t, ray.along - hit.normal * (2 * dot(ray.along, hit.normal))};
    return 0.5f + 0.5f * sample(texture, ray.from);
  }
};

struct Shape {
  enum Tag { isSphere, isTile, isNode, isInstance } tag;
  Box bounds;
  __device__ virtual bool meet(const Ray &ray, float nearest, Hit &hit) const = 0;
};
struct Sphere final : Shape {
  Vec centre;
  float radius;
  const Material *material;
  __device__ Sphere(Vec centre, float radius, const Material *material)
      : centre(centre), radius(radius), material(material) {
    tag = isSphere;
    bounds = {centre - Vec{radius, radius, radius}, centre + Vec{radius, radius, radius}};
  }
  __device__ bool meet(const Ray &ray, float nearest, Hit &hit) const override {
    Vec offset = ray.from - centre;
    float a = dot(ray.along, ray.along), b = dot(offset, ray.along);
    float gap = b * b - a * (dot(offset, offset) - radius * radius);
    if (gap <= 0)
      return false;
    float t = (-b - sqrtf(gap)) / a;
    if (t < 0.01f || t > nearest)
      return false;
    hit = {t, (offset + ray.along * t) * (1 / radius), material};
    return true;
  }
};
struct Tile final : Shape {
  const Material *material;
  __device__ Tile(Vec centre, float half, const Material *material) : material(material) {
    tag = isTile;
    bounds = {centre - Vec{half, 0.01f, half}, centre + Vec{half, 0, half}};
  }
  __device__ bool meet(const Ray &ray, float nearest, Hit &hit) const override {
    float t = (bounds.high.y - ray.from.y) / ray.along.y;
    Vec p = ray.from + ray.along * t;
    if (!(t > 0.01f && t < nearest) || p.x < bounds.low.x || p.x > bounds.high.x ||
        p.z < bounds.low.z || p.z > bounds.high.z)
      return false;
    hit = {t, {0, ray.along.y < 0 ? 1.f : -1.f, 0}, material};
    return true;
  }
};
struct Node final : Shape {
  const Shape *left, *right;
  __device__ Node(const Shape *left, const Shape *right) : left(left), right(right) {
    tag = isNode;
    bounds = {lower(left->bounds.low, right->bounds.low),
              upper(left->bounds.high, right->bounds.high)};
  }
  __device__ bool meet(const Ray &ray, float nearest, Hit &hit) const override {
    if (!bounds.meets(ray, nearest))
      return false;
    bool onLeft = left->meet(ray, nearest, hit);
    return right->meet(ray, onLeft ? hit.t : nearest, hit) || onLeft;
  }
};
struct Instance final : Shape {
  const Shape *model;
  Vec offset;
  __device__ Instance(const Shape *model, Vec offset) : model(model), offset(offset) {
    tag = isInstance;
    bounds = {model->bounds.low + offset, model->bounds.high + offset};
  }
  __device__ bool meet(const Ray &ray, float nearest, Hit &hit) const override {
    return model->meet({ray.from - offset, ray.along}, nearest, hit);
  }
};

#ifdef BY_HAND
template <bool isTop>
__device__ bool walk(const Shape *shape, const Ray &ray, float nearest, Hit &hit) {
  const Shape *pending[16];
  int count = 0;
  bool found = false;
  for (;;) {
    bool meets = false;
    if (shape->tag == Shape::isNode) {
      if (shape->bounds.meets(ray, nearest)) {
        pending[count++] = ((const Node *)shape)->right;
        shape = ((const Node *)shape)->left;
        continue;
      }
    } else if constexpr (isTop) {
      auto *instance = (const Instance *)shape;
      meets = walk<false>(instance->model, {ray.from - instance->offset, ray.along}, nearest, hit);
    } else {
      meets = shape->tag == Shape::isSphere ? ((const Sphere *)shape)->meet(ray, nearest, hit)
                                            : ((const Tile *)shape)->meet(ray, nearest, hit);
    }
    if (meets)
      found = true, nearest = hit.t;
    if (!count)
      return found;
    shape = pending[--count];
  }
}
#endif

// The shapes lie in Morton order, so neighbours make good pairs.
__device__ Vec place(int i) {
  return {float((i & 1) | (i >> 1 & 2) | (i >> 2 & 4)), 0,
          float((i >> 1 & 1) | (i >> 2 & 2) | (i >> 3 & 4))};
}
__device__ const Shape *join(const Shape **shapes, int count) {
  for (; count > 1; count /= 2)
    for (int i = 0; i < count / 2; ++i)
      shapes[i] = new Node(shapes[2 * i], shapes[2 * i + 1]);
  return shapes[0];
}
__global__ void build(const Shape **shapes) {
  for (int i = 0; i < 64; ++i) {
    Material *material = i % 4 == 3 ? (Material *)new Metal : new Diffuse;
    material->tag = i % 4 == 3;
    const Texture *plain = new Plain(0.4f + mix(i) % 50 / 100.f);
    material->texture = i % 3 ? plain : new Checker(plain, new Stripes);
    shapes[i] = mix(i) % 3 ? (Shape *)new Tile(place(i), 0.5f, material)
                           : new Sphere(place(i) + Vec{0, 0.3f, 0}, 0.45f, material);
  }
  const Shape *model = join(shapes, 64);
  for (int i = 0; i < 64; ++i)
    shapes[i] = new Instance(model, place(i) * 8 + Vec{-32, mix(i) % 4 / 4.f, 0});
  join(shapes, 64);
}
__global__ void render(const Shape *const *world, float *image, int side) {
  int pixel = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t state = mix(pixel);
  Ray ray{{0.1f, 6, -2},
          {2.f * (pixel % side) / side - 1.001f, -0.1f - 1.f * (pixel / side) / side, 1}};
  float gain = 1;
  for (int depth = 0; depth < 5; ++depth) {
    Hit hit;
#ifdef BY_HAND
    if (!walk<true>(*world, ray, 1e9f, hit))
      break;
    gain *= hit.material->tag ? ((const Metal *)hit.material)->scatter(hit, ray, state)
                              : ((const Diffuse *)hit.material)->scatter(hit, ray, state);
#else
    if (!(*world)->meet(ray, 1e9f, hit))
      break;
    gain *= hit.material->scatter(hit, ray, state);
#endif
  }
  image[pixel] = gain;
}
int main() {
  const int side = 1024;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  const Shape **world = deviceArray<const Shape *>(64);
  build<<<1, 1>>>(world);
  float *image = deviceArray<float>(side * side);
  report("bvh", image, side * side,
         [&] { render<<<side * side / 128, 128>>>(world, image, side); });
}
