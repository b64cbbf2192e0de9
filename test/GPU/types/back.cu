// The host calls and compares the objects that kernels built, and the pointers that they took.
#include "classes.h"

#include <cstring>

struct Left : virtual Body {
  int left = 1;
  BOTH Left() { left += mass(); }
};
struct Right : virtual Body, virtual Charged {
  BOTH int sign() const override { return charge; }
};
struct Diamond : Left, Right {
  BOTH int mass() const override { return left + 20; }
};

struct Pinned final : Body {
  int weight;
  BOTH Pinned(int a, float b) : weight(a + b) {}
  Pinned(const Pinned &) = delete;
  BOTH int mass() const override { return weight; }
};
struct Counted : Body {
  int *count = nullptr;
  BOTH ~Counted() override { ++*count; }
};
class Outer {
  struct Inner : Body {
    BOTH int mass() const override { return 33; }
  };

public:
  static __device__ void build(void *place) { new (place) Inner; }
};

struct Fixed {
  BOTH virtual int mass() const { return 8; }
};
__device__ Fixed fixed;

__global__ void buildOthers(Pinned *pinned, Body *inner, Fixed *copy) {
  new (pinned) Pinned(40, 2);
  Outer::build(inner);
  memcpy(copy, &fixed, sizeof fixed);
}
__global__ void weigh(int *out, Body *body) { *out = body->mass(); }
__global__ void readSign(int *out, Right *right) { *out = right->sign() + right->charge; }

using Op = int (*)(int);
inline BOTH int next(int x) { return x + 1; }
inline BOTH float next(float x) { return x; }
static BOTH int twice(int x) { return 2 * x; }
namespace {
template <int n> BOTH int times(int x) { return n * x; }
} // namespace
__global__ void pick(Op *out, int which) {
  *out = which == 0 ? Op(next) : which == 1 ? twice : times<5>;
}
__global__ void apply(int *out, Op op) { *out = op(3); }

template <class T> T *opaque(T *pointer) {
  T *volatile hidden = pointer;
  return hidden;
}

int main() {
  Body *ion = opaque<Body>(builtOnDevice<Ion>());
  EXPECT(ion->mass(), 7);
  EXPECT(opaque<Charged>(static_cast<Ion *>(ion))->sign(), 4);
  EXPECT(run(weigh, ion), 7);
  EXPECT(std::memcmp((void *)ion, (void *)builtOnHost<Ion>(), sizeof(void *)), 0);

  Right *diamond = opaque<Right>(builtOnDevice<Diamond>());
  EXPECT(diamond->mass(), 22);
  EXPECT(diamond->charge, -3);
  EXPECT(run(weigh, diamond), 22);
  EXPECT(run(readSign, diamond), -6);

  Pinned *pinned = room<Pinned>();
  Body *inner = room<Body>();
  Fixed *copy = room<Fixed>();
  buildOthers<<<1, 1>>>(pinned, inner, copy);
  SYNC();
  EXPECT(opaque<Body>(pinned)->mass(), 42);
  EXPECT(inner->mass(), 33);
  EXPECT(copy->mass(), 8);

  int destroyed = 0;
  Counted *counted = builtOnDevice<Counted>();
  counted->count = &destroyed;
  opaque<Body>(counted)->~Body();
  EXPECT(destroyed, 1);

  EXPECT(otherIon()->mass(), 60);
  EXPECT(run(weigh, otherIon()), 60);

  const int results[] = {4, 6, 15};
  for (int which = 0; which < 3; ++which) {
    EXPECT(run(pick, which)(3), results[which]);
    EXPECT(run(apply, run(pick, which)), results[which]);
  }
#ifdef __GXX_RTTI
  EXPECT(typeid(*ion) == typeid(Ion), true);
  EXPECT(dynamic_cast<Tagged *>(otherIon())->tag, 5);
#endif
  return pass();
}
