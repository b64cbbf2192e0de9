// Calls that a virtual function makes on its first parameter. Only in `Ball::weigh` must that be an
// object of a class that has the function.

#include "../check.h"

#include <new>

#define BOTH __host__ __device__

struct Box;

struct Shape {
  const Shape *inner = nullptr;
  BOTH virtual int meet(int ray) const = 0;
  BOTH virtual int weigh(int) const { return 1; }
  BOTH virtual int shade(int) const { return 2; }
  BOTH virtual int melt(int) { return 3; }
  BOTH virtual Box bounds(int *) const;
};

// A copy constructor makes it a result that is returned through memory.
struct Box : Shape {
  Box() = default;
  BOTH Box(const Box &other) : Shape(other) {}
  BOTH int meet(int ray) const override { return ray + 500; }
};

struct Wrapper : Shape {
  BOTH int meet(int ray) const override { return inner->meet(ray + 1) * 2; }
};

struct Ball : Shape {
  BOTH int meet(int ray) const override { return ray + 10; }
  BOTH int weigh(int ray) const override { return meet(ray) + 1000; }
  // Cone calls it by name.
  BOTH __noinline__ int shade(int ray) const override { return meet(ray) + 2000; }
  BOTH int melt(int ray) override {
    if (ray % 2)
      new (this) Box();
    return __builtin_launder(static_cast<Shape *>(this))->meet(ray);
  }
};

struct Cone : Ball {
  BOTH int meet(int ray) const override { return ray + 70; }
  BOTH int weigh(int) const override { return 4; }
  BOTH int shade(int ray) const override { return Ball::shade(ray) + 5; }
};

struct Dome : Ball {
  BOTH int meet(int ray) const override { return ray + 300; }
};

BOTH __noinline__ void fill(Box *box) { box->inner = box; }

BOTH Box Shape::bounds(int *out) const {
  Box box;
  fill(&box);
  *out = __builtin_launder(static_cast<Shape *>(&box))->meet(meet(0));
  return box;
}

// It takes the values that `meet` does, but lies in no vtable.
__device__ int measure(const Shape *, int ray) { return -ray; }
__device__ int (*callback)(const Shape *, int) = measure;

constexpr int kinds = 4, threadCount = 2 * kinds;

struct Room {
  alignas(Shape) char outer[sizeof(Shape)], inner[sizeof(Shape)];

  BOTH void build(int thread) {
    int kind = thread / 2;
    Shape *shape = kind == 0   ? static_cast<Shape *>(new (outer) Ball())
                   : kind == 1 ? static_cast<Shape *>(new (outer) Cone())
                   : kind == 2 ? static_cast<Shape *>(new (outer) Dome())
                               : static_cast<Shape *>(new (outer) Wrapper());
    shape->inner = new (inner) Ball();
  }

  BOTH int use(int thread) {
    auto *shape = __builtin_launder(reinterpret_cast<Shape *>(outer));
    int bounded = 0;
    shape->bounds(&bounded);
    int sum = bounded + 3 * shape->weigh(thread) + 7 * shape->shade(thread);
    return sum + 11 * shape->melt(thread);
  }
};

__global__ void build(Room *rooms) { rooms[threadIdx.x].build(threadIdx.x); }
__global__ void use(Room *rooms, int *out) {
  out[threadIdx.x] = rooms[threadIdx.x].use(threadIdx.x);
}

int main() {
  Room *rooms = deviceArray<Room>(threadCount);
  int *out = deviceArray<int>(threadCount);
  build<<<1, threadCount>>>(rooms);
  use<<<1, threadCount>>>(rooms, out);
  expect("use", out, threadCount, [](int thread) {
    Room room;
    room.build(thread);
    return room.use(thread);
  });
  return pass();
}
