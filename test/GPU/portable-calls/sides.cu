// Lambdas, local classes and vtable slots that only one side has, so that the order differs.
#include "expect.h"

#include <new>

#define BOTH __host__ __device__
#ifdef __CUDA_ARCH__
#define ON_DEVICE(...) __VA_ARGS__
#define ON_HOST(...)
#else
#define ON_DEVICE(...)
#define ON_HOST(...) __VA_ARGS__
#endif

using Op = int (*)(int);
__global__ void call(int *out, Op op) { *out = op(100); }

// clang-format off
BOTH inline Op withFastPath(bool fast) {
  ON_DEVICE(if (fast) return [](int x) { return x - 1; };) return [](int x) { return x + 1; };
}
static BOTH Op withTrace(bool trace) {
  ON_HOST(if (trace) return [](int x) { return x - 2; };) return [](int x) { return x + 2; };
}
static BOTH Op betweenTraces(int which) {
  ON_HOST(if (which < 0) return [](int x) { return -x; };) if (which) return [](int x) { return x + ON_DEVICE(5) + 0; }; ON_HOST(if (which < 0) return [](int x) { return -x; };) return [](int x) { return x + ON_DEVICE(6) + 0; };
}
// On the host the second has the text that the first has on the device.
static BOTH Op withShiftedBodies(bool first) {
  if (first) return [](int x) { return x + ON_HOST(0) ON_DEVICE(3); }; return [](int x) { return x + ON_HOST(3) ON_DEVICE(4); };
}
// clang-format on

static void checkLambdas() {
  EXPECT(run(call, withFastPath(false)), 101);
  EXPECT(run(call, withTrace(false)), 102);
  EXPECT(run(call, withShiftedBodies(true)), 103);
  EXPECT(run(call, withShiftedBodies(false)), 104);
  EXPECT(run(call, betweenTraces(1)), 105);
  EXPECT(run(call, betweenTraces(0)), 106);
}

struct Plain {
  BOTH virtual int get() const = 0;
};
__global__ void callPlain(int *out, const Plain *object) { *out = object->get(); }

// The host's functions are all the same, so its compiler may fold them and their vtables.
static BOTH const Plain *make(void *place, int which) {
#ifdef __CUDA_ARCH__
  if (which == 0) {
    struct Local : Plain {
      BOTH int get() const override { return -1; }
    };
    return new (place) Local;
  }
#endif
  if (which == 1) {
    struct Local : Plain {
      BOTH int get() const override { return ON_DEVICE(11) + 0; }
    };
    return new (place) Local;
  }
  if (which == 2) {
    [[maybe_unused]] struct : Plain {
      BOTH int get() const override { return ON_DEVICE(12) + 0; }
    } unnamed;
    return new (place) decltype(unnamed);
  }
  struct Local : Plain {
    BOTH int get() const override { return ON_DEVICE(13) + 0; }
  };
  return new (place) Local;
}

static void checkLocalClasses() {
  for (int which = 1; which <= 3; ++which) {
    void *object;
    make(&object, which);
    EXPECT(run(callPlain, (const Plain *)upload(object)), 10 + which);
  }
}

struct Tagged {
  int tag = 1000;
  ON_HOST(virtual const char *name() const { return "tagged"; })
  BOTH virtual int label() const { return tag; }
};
struct Fluid : virtual Tagged {
  // nvcc 13.0 makes no code for an implicit constructor of such a class.
  BOTH Fluid() {}
  ON_HOST(virtual void print() const {})
  BOTH virtual int density() const { return 1; }
  BOTH virtual int viscosity() const { return 2; }
};
struct Probe {
  BOTH virtual int depth() const { return 3; }
  ON_DEVICE(__device__ virtual int a() const { return 4; })
  ON_DEVICE(__device__ virtual int b() const { return 5; })
  ON_DEVICE(__device__ virtual int c() const { return 6; })
  BOTH virtual int width() const { return 7; }
};
namespace {
struct Oil : Probe, Fluid {
  int grade = 20;
  BOTH Oil() {}
  BOTH int label() const override { return tag + grade; }
  BOTH int viscosity() const override { return grade + 2; }
  ON_DEVICE(__device__ int c() const override { return grade + 6; })
};
} // namespace

__global__ void callFluid(int *out, const Fluid *fluid) {
  *out = 100 * fluid->density() + fluid->viscosity() + fluid->tag;
}
__global__ void callTagged(int *out, const Tagged *tagged) { *out = tagged->label(); }
__global__ void callProbe(int *out, const Probe *probe) {
  *out = probe->depth() + 10 * probe->width() ON_DEVICE(+100 * probe->c());
}

using Property = int (Fluid::*)() const;
using Extent = int (Probe::*)() const;
__global__ void callProperty(int *out, const Fluid *fluid, Property property) {
  *out = (fluid->*property)();
}
__global__ void callExtent(int *out, const Probe *probe, bool wantsWidth) {
  Extent extent = wantsWidth ? &Probe::width : &Probe::depth;
  *out = (probe->*extent)();
}
__global__ void build(const Fluid **out, Oil *place) { *out = new (place) Oil; }

template <class Base> static const Base *partOf(const Oil *copy) {
  static Oil model;
  return (const Base *)((const char *)copy + ((char *)(Base *)&model - (char *)&model));
}

static void checkSlots() {
  const Oil *oil = upload(Oil());
  EXPECT(run(callFluid, upload(Fluid())), 1102);
  EXPECT(run(callFluid, partOf<Fluid>(oil)), 1122);
  EXPECT(run(callTagged, partOf<Tagged>(oil)), 1020);
  EXPECT(run(callProbe, upload(Probe())), 673);
  EXPECT(run(callProbe, partOf<Probe>(oil)), 2673);

  for (const Fluid *fluid : {partOf<Fluid>(oil), run(build, upload(Oil()))}) {
    EXPECT(run(callProperty, fluid, &Fluid::density), 1);
    EXPECT(run(callProperty, fluid, &Fluid::viscosity), 22);
  }
  EXPECT(run(callExtent, partOf<Probe>(oil), true), 7);
  EXPECT(run(callExtent, partOf<Probe>(oil), false), 3);
}

int main() {
  checkLambdas();
  checkLocalClasses();
  checkSlots();
}
