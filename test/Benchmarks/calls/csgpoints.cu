// Measures the thickness of a machined part by testing points against its CSG tree.
// -DBY_HAND: the solids have tags, and contains() loops over tail calls and recurses for the rest.
#include "bench.h"
#include "vec.h"

__device__ bool in_ball(Vec p, float r) { return dot(p, p) <= r * r; }
__device__ bool in_box(Vec p, Vec h) {
  return fabsf(p.x) <= h.x && fabsf(p.y) <= h.y && fabsf(p.z) <= h.z;
}
__device__ bool in_rod(Vec p, float r, float h) {
  return fabsf(p.z) <= h && p.x * p.x + p.y * p.y <= r * r;
}
__device__ Vec turn_x(Vec p, float c, float s) {
  return {p.x, c * p.y + s * p.z, c * p.z - s * p.y};
}

enum Tag { BALL, BOX, ROD, UNION, INTERSECTION, DIFFERENCE, MOVED, TURNED };
#ifdef BY_HAND
struct Solid {
  Tag tag;
  __device__ explicit Solid(Tag tag) : tag(tag) {}
  __device__ bool contains(Vec p) const;
};
#define CONTAINS(test)
#else
struct Solid {
  __device__ explicit Solid(Tag) {}
  __device__ virtual bool contains(Vec p) const = 0;
};
#define CONTAINS(test)                                                                             \
  __device__ bool contains(Vec p) const override { return test; }
#endif
using Part = const Solid *;

struct Ball : Solid {
  float radius;
  __device__ explicit Ball(float radius) : Solid(BALL), radius(radius) {}
  CONTAINS(in_ball(p, radius))
};
struct Box : Solid {
  Vec half;
  __device__ explicit Box(Vec half) : Solid(BOX), half(half) {}
  CONTAINS(in_box(p, half))
};
struct Rod : Solid {
  float radius, half;
  __device__ Rod(float radius, float half) : Solid(ROD), radius(radius), half(half) {}
  CONTAINS(in_rod(p, radius, half))
};
struct Pair : Solid {
  Part a, b;
  __device__ Pair(Tag tag, Part a, Part b) : Solid(tag), a(a), b(b) {}
};
struct Union : Pair {
  __device__ Union(Part a, Part b) : Pair(UNION, a, b) {}
  CONTAINS(a->contains(p) || b->contains(p))
};
struct Intersection : Pair {
  __device__ Intersection(Part a, Part b) : Pair(INTERSECTION, a, b) {}
  CONTAINS(a->contains(p) && b->contains(p))
};
struct Difference : Pair {
  __device__ Difference(Part a, Part b) : Pair(DIFFERENCE, a, b) {}
  CONTAINS(a->contains(p) && !b->contains(p))
};
struct Moved : Solid {
  Part child;
  Vec by;
  __device__ Moved(Part child, Vec by) : Solid(MOVED), child(child), by(by) {}
  CONTAINS(child->contains(p - by))
};
struct Turned : Solid { // about the x axis
  Part child;
  float c, s;
  __device__ Turned(Part child, float angle)
      : Solid(TURNED), child(child), c(cosf(angle)), s(sinf(angle)) {}
  CONTAINS(child->contains(turn_x(p, c, s)))
};

#ifdef BY_HAND
template <class T> __device__ const T &as(Part s) { return *static_cast<const T *>(s); }
__device__ bool Solid::contains(Vec p) const {
  bool flip = false;
  for (Part s = this;;)
    switch (s->tag) {
    case BALL:
      return in_ball(p, as<Ball>(s).radius) != flip;
    case BOX:
      return in_box(p, as<Box>(s).half) != flip;
    case ROD:
      return in_rod(p, as<Rod>(s).radius, as<Rod>(s).half) != flip;
    case MOVED:
      p = p - as<Moved>(s).by, s = as<Moved>(s).child;
      break;
    case TURNED:
      p = turn_x(p, as<Turned>(s).c, as<Turned>(s).s), s = as<Turned>(s).child;
      break;
    default:
      bool first = as<Pair>(s).a->contains(p);
      if (first == (s->tag == UNION))
        return first != flip;
      flip ^= s->tag == DIFFERENCE;
      s = as<Pair>(s).b;
    }
}
#endif

__global__ void make_part(Part *root, int bolts) {
  Part body = new Intersection(new Box({0.8f, 0.8f, 0.45f}), new Ball(1.02f));
  Part bore = new Union(new Rod(0.25f, 1), new Turned(new Rod(0.15f, 1), 1.5707963f));
  Part hole = new Union(new Rod(0.06f, 1), new Moved(new Ball(0.13f), {0, 0, 0.45f}));
  Part holes = new Moved(hole, {0.6f, 0, 0});
  for (int i = 1; i < bolts; ++i) {
    float angle = 6.2831853f * i / bolts;
    holes = new Union(new Moved(hole, {0.6f * cosf(angle), 0.6f * sinf(angle), 0}), holes);
  }
  Part collar = new Moved(new Rod(0.38f, 0.2f), {0, 0, 0.6f});
  *root = new Turned(new Difference(new Union(new Difference(body, holes), collar), bore), 0.4f);
}

__global__ void thickness(const Part *root, int side, int layers, float *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  Part part = *root;
  int inside = 0;
  for (int z = 0; z < layers; ++z)
    inside += part->contains(
        {(2 * x + 1.f) / side - 1, (2 * y + 1.f) / side - 1, (2 * z + 1.f) / layers - 1});
  out[y * side + x] = 2.f * inside / layers;
}

int main() {
  const int side = 768;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  auto root = deviceArray<Part>(1);
  make_part<<<1, 1>>>(root, 5);
  float *out = deviceArray<float>(side * side);
  report("csgpoints", out, side * side,
         [&] { thickness<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(root, side, 24, out); });
}
