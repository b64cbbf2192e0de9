// Objects with virtual functions, built on the host and used on the device.
#include "expect.h"

#include <new>

#define BOTH __host__ __device__

__device__ int destroyed;

struct Base {
  BOTH virtual ~Base() {}
  BOTH virtual int value() const = 0;
  BOTH virtual int inherited() const { return 7; }
};
struct Plain : Base {
  int x = 10;
  BOTH int value() const override { return x; }
  BOTH ~Plain() override {
#ifdef __CUDA_ARCH__
    destroyed += x;
#endif
  }
};
template <int N> struct Instance : Base {
  BOTH int value() const override { return N; }
  BOTH int inherited() const override { return 100 * N; }
};
struct Second {
  int y = 20;
  __device__ virtual int other() const { return y; }
  virtual const char *hostOnly() const { return "second"; }
};
// Out of line, their stubs on the host are alike.
struct Stubs : Second {
  __device__ int other() const override;
};
struct OtherStubs : Second {
  __device__ int other() const override;
};
__device__ int Stubs::other() const { return 31; }
__device__ int OtherStubs::other() const { return 32; }

struct Several : Plain, Second {
  int z = 3;
  __device__ int other() const override { return x + y + z; }
};

struct Shared {
  int s = 50;
  BOTH virtual int who() const { return s; }
};
struct Up : virtual Shared {
  int u = 1;
  BOTH Up() {}
};
struct Down : virtual Shared {
  int d = 2;
  BOTH Down() {}
  BOTH int who() const override { return s + d; }
};
struct Diamond : Up, Down {
  long padding[3] = {};
  BOTH Diamond() {}
};
// It has a vtable, and no virtual function.
struct Data {
  int field = 60;
};
struct OnlyOffsets : virtual Data {
  long padding = 0;
};

namespace {
struct Hidden : Plain, Second {
  __device__ int other() const override { return x * y; }
};
struct First {
  __device__ virtual int first() const { return 1; }
};
struct HiddenWithoutDestructor : First, Second {
  __device__ int other() const override { return y + 1; }
};
struct Triple {
  char c;
  short s;
  long l;
};
struct Passes {
  int p = 4;
  __device__ virtual Triple pass(Triple in, float) const { return in; }
};
struct HiddenVirtual : First, virtual Passes {
  int q = 5;
  __device__ Triple pass(Triple in, float x) const override {
    return {char(in.c + p), short(in.s + q), in.l + long(x)};
  }
};
__global__ void usePasses(long *out, const Passes *object) {
  Triple result = object->pass({1, 20, 300}, 4000);
  *out = result.c + result.s + result.l;
}
} // namespace

__global__ void use(int *out, const Base *object) { *out = object->value() + object->inherited(); }
__global__ void useSecond(int *out, const Second *object) { *out = object->other(); }
__global__ void readBase(int *out, const Up *object) { *out = object->s; }
__global__ void readData(int *out, const OnlyOffsets *object) { *out = object->field; }
__global__ void callBase(int *out, const Up *object) { *out = object->who(); }
__global__ void destroy(int *out, Base *object) {
  object->~Base();
  *out = destroyed;
}
__global__ void build(Base **out, int which) { *out = which ? (Base *)new Instance<2> : new Plain; }
__global__ void buildDiamond(Up **out) { *out = new Diamond; }

// These look like loads from a vtable.
struct Operations {
  int (*get)();
};
struct Driver {
  const Operations *operations;
};
__device__ int getNine() { return 9; }
__global__ void useDriver(int *out, const Driver *driver) { *out = driver->operations->get(); }
__global__ void readBefore(long *out, long *const *rows) { *out = rows[0][-3]; }

template <class To, class T> To *uploadAs(const T &object) {
  return (To *)((char *)upload(object) +
                ((const char *)(const To *)&object - (const char *)&object));
}

int main() {
  EXPECT(run(use, upload(Plain())), 17);
  EXPECT(run(use, upload(Instance<2>())), 202);
  EXPECT(run(use, run(build, 0)), 17);
  EXPECT(run(use, run(build, 1)), 202);
  EXPECT(run(destroy, upload(Plain())), 10);

  EXPECT(run(useSecond, upload(Second())), 20);
  EXPECT(run(useSecond, upload(Stubs())), 31);
  EXPECT(run(useSecond, upload(OtherStubs())), 32);
  EXPECT(run(useSecond, uploadAs<Second>(Several())), 33);
  EXPECT(run(useSecond, uploadAs<Second>(Hidden())), 200);
  EXPECT(run(useSecond, uploadAs<Second>(HiddenWithoutDestructor())), 21);
  EXPECT(run(usePasses, uploadAs<Passes>(HiddenVirtual())), 4330);

  EXPECT(run(readBase, upload(Up())), 50);
  EXPECT(run(readBase, upload(Diamond())), 50);
  EXPECT(run(callBase, upload(Diamond())), 52);
  EXPECT(run(callBase, run(buildDiamond)), 52);
  EXPECT(run(readData, upload(OnlyOffsets())), 60);

  struct Local : Base {
    BOTH int value() const override { return 70; }
  };
  EXPECT(run(use, upload(Local())), 77);

  void *memory = nullptr;
  EXPECT(cudaMallocManaged(&memory, sizeof(Instance<3>)), cudaSuccess);
  Base *volatile managed = new (memory) Instance<3>;
  EXPECT(run(use, managed), 303);
  EXPECT(managed->value(), 3);

  EXPECT(run(useDriver, upload(Driver{upload(Operations{getNine})})), 9);
  long numbers[] = {1, 2, 3, 4};
  EXPECT(run(readBefore, upload(*upload(numbers) + 3)), 1);
}
