// Narrow-phase collision between spheres, capsules and axis-aligned boxes, by double dispatch: the
// first shape accepts a visitor that hands the second a visitor typed on the first. Each body sums
// its penalty forces. -DBY_HAND: two nested switches on a shape tag.
#include "bench.h"
#include "vec.h"
#include <new>

struct Sphere;
struct Capsule;
struct Box;
enum class ShapeType { Sphere, Capsule, Box };

#ifdef BY_HAND
struct Shape {
  ShapeType type;
  Vec centre;
};
template <class Derived> struct Visitable : Shape {};
#else
struct ShapeVisitor {
  __device__ virtual void visit(const Sphere &) = 0;
  __device__ virtual void visit(const Capsule &) = 0;
  __device__ virtual void visit(const Box &) = 0;
};
struct Shape {
  ShapeType type;
  Vec centre;
  __device__ virtual void accept(ShapeVisitor &visitor) const = 0;
};
template <class Derived> struct Visitable : Shape {
  __device__ void accept(ShapeVisitor &visitor) const override {
    visitor.visit(static_cast<const Derived &>(*this));
  }
};
#endif
struct Sphere : Visitable<Sphere> {
  float radius;
};
struct Capsule : Visitable<Capsule> {
  Vec halfAxis;
  float radius;
};
struct Box : Visitable<Box> {
  Vec halfSize;
};

// The normal points towards the first shape; the shapes touch when depth is positive.
struct Contact {
  Vec normal;
  float depth;
};

__device__ Contact between(Vec a, Vec b, float reach) {
  const float distance = length(a - b);
  return {(a - b) * (1.0f / (distance + 1e-3f)), reach - distance};
}
__device__ Contact flipped(Contact c) { return {c.normal * -1.0f, c.depth}; }
__device__ Vec closest(const Capsule &c, Vec p) {
  const float t = dot(p - c.centre, c.halfAxis) / dot(c.halfAxis, c.halfAxis);
  return c.centre + c.halfAxis * fminf(1.0f, fmaxf(-1.0f, t));
}
__device__ Vec closest(const Box &b, Vec p) {
  return lower(upper(p, b.centre - b.halfSize), b.centre + b.halfSize);
}
// Approximates the nearest points of a capsule's axis and a convex shape by alternating projection.
template <class Other> __device__ Contact project(const Capsule &a, const Other &b, float reach) {
  Vec p = a.centre, q = b.centre;
  for (int i = 0; i < 3; ++i) {
    p = closest(a, q);
    q = closest(b, p);
  }
  return between(p, q, reach);
}

__device__ Contact test(const Sphere &a, const Sphere &b) {
  return between(a.centre, b.centre, a.radius + b.radius);
}
__device__ Contact test(const Sphere &a, const Capsule &b) {
  return between(a.centre, closest(b, a.centre), a.radius + b.radius);
}
__device__ Contact test(const Sphere &a, const Box &b) {
  return between(a.centre, closest(b, a.centre), a.radius);
}
__device__ Contact test(const Capsule &a, const Capsule &b) {
  return project(a, b, a.radius + b.radius);
}
__device__ Contact test(const Capsule &a, const Box &b) { return project(a, b, a.radius); }
__device__ Contact test(const Box &a, const Box &b) {
  const Vec d = a.centre - b.centre;
  const Vec overlap = a.halfSize + b.halfSize - Vec{fabsf(d.x), fabsf(d.y), fabsf(d.z)};
  const float depth = least(overlap);
  if (depth == overlap.x)
    return {{copysignf(1.0f, d.x), 0, 0}, depth};
  if (depth == overlap.y)
    return {{0, copysignf(1.0f, d.y), 0}, depth};
  return {{0, 0, copysignf(1.0f, d.z)}, depth};
}
__device__ Contact test(const Capsule &a, const Sphere &b) { return flipped(test(b, a)); }
__device__ Contact test(const Box &a, const Sphere &b) { return flipped(test(b, a)); }
__device__ Contact test(const Box &a, const Capsule &b) { return flipped(test(b, a)); }

#ifdef BY_HAND
template <class First> __device__ Contact against(const First &a, const Shape &b) {
  switch (b.type) {
  case ShapeType::Sphere:
    return test(a, static_cast<const Sphere &>(b));
  case ShapeType::Capsule:
    return test(a, static_cast<const Capsule &>(b));
  default:
    return test(a, static_cast<const Box &>(b));
  }
}
__device__ Contact collide(const Shape &a, const Shape &b) {
  switch (a.type) {
  case ShapeType::Sphere:
    return against(static_cast<const Sphere &>(a), b);
  case ShapeType::Capsule:
    return against(static_cast<const Capsule &>(a), b);
  default:
    return against(static_cast<const Box &>(a), b);
  }
}
#else
template <class First> struct SecondDispatch : ShapeVisitor {
  const First &first;
  Contact result{};
  __device__ explicit SecondDispatch(const First &shape) : first(shape) {}
  __device__ void visit(const Sphere &s) override { result = test(first, s); }
  __device__ void visit(const Capsule &c) override { result = test(first, c); }
  __device__ void visit(const Box &b) override { result = test(first, b); }
};
struct FirstDispatch : ShapeVisitor {
  const Shape &second;
  Contact result{};
  __device__ explicit FirstDispatch(const Shape &shape) : second(shape) {}
  template <class First> __device__ void resolve(const First &first) {
    SecondDispatch<First> visitor(first);
    second.accept(visitor);
    result = visitor.result;
  }
  __device__ void visit(const Sphere &s) override { resolve(s); }
  __device__ void visit(const Capsule &c) override { resolve(c); }
  __device__ void visit(const Box &b) override { resolve(b); }
};
__device__ Contact collide(const Shape &a, const Shape &b) {
  FirstDispatch visitor(b);
  a.accept(visitor);
  return visitor.result;
}
#endif

constexpr int Side = 80, BodyCount = Side * Side * Side;
struct alignas(16) Slot {
  char bytes[48];
};
static_assert(sizeof(Capsule) <= sizeof(Slot) && sizeof(Box) <= sizeof(Slot));

// Multiples of 1/256, so the scene and the box overlaps are exact.
__device__ float draw(uint32_t &seed) { return (seed = mix(seed + 1)) % 64 / 256.0f; }

__global__ void spawn(Shape **bodies, Slot *pool) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t seed = mix(id + 7);
  const auto type = static_cast<ShapeType>(seed % 3);
  Shape *shape;
  if (type == ShapeType::Sphere) {
    auto *sphere = new (pool + id) Sphere;
    sphere->radius = 0.5f + draw(seed);
    shape = sphere;
  } else if (type == ShapeType::Capsule) {
    auto *capsule = new (pool + id) Capsule;
    capsule->halfAxis = {draw(seed) - 0.125f, 0.25f + draw(seed), draw(seed) - 0.125f};
    capsule->radius = 0.375f + draw(seed);
    shape = capsule;
  } else {
    auto *box = new (pool + id) Box;
    box->halfSize = {0.375f + draw(seed), 0.375f + draw(seed), 0.375f + draw(seed)};
    shape = box;
  }
  shape->type = type;
  shape->centre = {id % Side + draw(seed), id / Side % Side + draw(seed),
                   id / (Side * Side) + draw(seed)};
  bodies[id] = shape;
}

// The broad phase is the grid itself: one body to a cell, tested against the adjacent cells.
__global__ void contactForces(const Shape *const *bodies, int reach, float *load) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  const int x = id % Side, y = id / Side % Side, z = id / (Side * Side);
  const Shape &self = *bodies[id];
  Vec force{0, 0, 0};
  float squeeze = 0;
  for (int k = max(z - reach, 0); k <= min(z + reach, Side - 1); ++k)
    for (int j = max(y - reach, 0); j <= min(y + reach, Side - 1); ++j)
      for (int i = max(x - reach, 0); i <= min(x + reach, Side - 1); ++i) {
        const int other = (k * Side + j) * Side + i;
        if (other == id)
          continue;
        const Contact contact = collide(self, *bodies[other]);
        if (contact.depth > 0) {
          force = force + contact.normal * contact.depth;
          squeeze += contact.depth;
        }
      }
  load[id] = length(force) + squeeze;
}

int main() {
  Shape **bodies = deviceArray<Shape *>(BodyCount);
  spawn<<<BodyCount / 128, 128>>>(bodies, deviceArray<Slot>(BodyCount));
  float *load = deviceArray<float>(BodyCount);
  report("collide", load, BodyCount,
         [&] { contactForces<<<BodyCount / 128, 128>>>(bodies, 1, load); });
}
