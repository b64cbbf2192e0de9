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
  BOTH Up() { u = early(this); }
  static BOTH __noinline__ int early(const Up *object) { return object->who(); }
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

template <int N> struct Counted {
  BOTH ~Counted() {
#ifdef __CUDA_ARCH__
    destroyed += N;
#endif
  }
};
template <int N> struct Implicit : Instance<N> {
  Counted<N> member;
};

namespace {
template <int N> struct HiddenInstance final : public Instance<N> {
  Counted<N> member;
};
struct Defaulted : Plain {
  Counted<1000> member;
  BOTH ~Defaulted() override = default;
};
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

namespace {
struct Link {
  int id = 8;
  BOTH virtual Link *next() { return nullptr; }
};
struct Cell : First, Link {
  Cell *following = nullptr;
  BOTH Cell *next() override { return following; }
};
struct Face : First, virtual Link {
  Face *following = nullptr;
  BOTH Face *next() override { return following; }
};
__global__ void sumChain(int *out, Link *link) {
  for (; link; link = link->next())
    *out += link->id;
}
} // namespace

struct Layered : virtual Base {
  Counted<20> member;
  BOTH int value() const override { return 0; }
  BOTH ~Layered() override {}
};

/// Its two classes have one name.
template <int N> static Base *uploadLocal(bool first) {
  if (first) {
    struct Local : Base {
      BOTH int value() const override { return N; }
    };
    return upload(Local());
  }
  struct Local : Base {
    BOTH int value() const override { return -N; }
  };
  return upload(Local());
}

struct Pair {
  Instance<5> first;
  Instance<6> second;
};
__global__ void useArgument(int *out, Pair pair, bool first) {
  *out = (first ? (const Base &)pair.first : pair.second).value();
}
__global__ void useStaged(int *out, Instance<7> object) {
  __shared__ long copy[sizeof object / sizeof(long)];
  memcpy(copy, &object, sizeof copy);
  *out = ((Base *)copy)->value();
}
__global__ void useShuffled(int *out, const int2 *object) {
  int2 copy = {__shfl_sync(1, object->x, 0), __shfl_sync(1, object->y, 0)};
  long words[1];
  memcpy(words, &copy, sizeof copy);
  *out = ((Base *)words)->value();
}
__device__ int fieldOf(const OnlyOffsets &object) { return object.field; }
__global__ void readArgument(int *out, OnlyOffsets object) { *out = fieldOf(object); }

__global__ void use(int *out, const Base *object) { *out = object->value() + object->inherited(); }
__global__ void useSecond(int *out, const Second *object) { *out = object->other(); }
__global__ void readBase(int *out, const Up *object) { *out = object->s; }
__global__ void readOwn(int *out, const Up *object) { *out = object->u; }
__global__ void readData(int *out, const OnlyOffsets *object) { *out = object->field; }
__global__ void callBase(int *out, const Up *object) { *out = object->who(); }
__global__ void destroy(int *out, Base *object) {
  object->~Base();
  *out = atomicExch(&destroyed, 0);
}
__global__ void deleteCopy(int *out, const Base *object, size_t size) {
  delete (Base *)memcpy(malloc(size), object, size);
  *out = atomicExch(&destroyed, 0);
}
__global__ void build(Base **out, int which) { *out = which ? (Base *)new Instance<2> : new Plain; }
__global__ void buildDiamond(Up **out) { *out = new Diamond; }

// The compiler merges the reads of these bases' offsets.
template <int N> struct Field {
  int value = 10 + N;
};
struct Node : virtual Field<0>, virtual Field<1>, virtual Field<2>, virtual Field<3> {
  const Node *next = nullptr;
};
__global__ void readEither(int *out, const Node *node, bool first) {
  *out = first ? node->Field<0>::value : node->Field<1>::value;
}
__global__ void readCase(int *out, const Node *node, int which) {
  switch (which & 3) {
  case 0:
    *out = node->Field<0>::value;
    break;
  case 1:
    *out = node->Field<1>::value;
    break;
  case 2:
    *out = node->Field<2>::value;
    break;
  default:
    *out = node->Field<3>::value;
  }
}
__global__ void search(int *out, const Node *node, int key) {
  while (node->Field<0>::value != key)
    node = node->next;
  *out = node->Field<2>::value;
}
__global__ void readStaged(int *out, const Node *node) {
  __shared__ long copy[sizeof *node / sizeof(long)];
  memcpy(copy, node, sizeof copy);
  __syncthreads();
  *out = ((Node *)copy)->Field<3>::value;
}

// These look like loads from a vtable.
struct Operations {
  int (*get)();
};
struct Driver {
  const Operations *operations;
};
__device__ int getNine() { return 9; }
__global__ void useDriver(int *out, const Driver *driver) { *out = driver->operations->get(); }
struct Page {
  const long *offsets;
  Plain object;
};
__global__ void usePage(int *out, const Page *page, int index) {
  *out = ((const Base *)((const char *)page + page->offsets[index]))->value();
}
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
  EXPECT(run(destroy, upload(Hidden())), 10);
  EXPECT(run(destroy, upload(Implicit<4>())), 4);
  EXPECT(run(destroy, upload(HiddenInstance<5>())), 5);
  EXPECT(run(destroy, upload(Defaulted())), 1010);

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
  EXPECT(run(readOwn, run(buildDiamond)), 50);
  EXPECT(run(readData, upload(OnlyOffsets())), 60);

  Node last, node;
  last.Field<0>::value = 5;
  last.Field<2>::value = 6;
  node.next = upload(last);
  for (int which : {0, 1, 2, 3})
    EXPECT(run(readCase, upload(node), which), 10 + which);
  EXPECT(run(readEither, upload(node), true), 10);
  EXPECT(run(readEither, upload(node), false), 11);
  EXPECT(run(search, upload(node), 5), 6);
  EXPECT(run(readStaged, upload(node)), 13);

  EXPECT(run(useArgument, Pair(), true), 5);
  EXPECT(run(useArgument, Pair(), false), 6);
  EXPECT(run(useStaged, Instance<7>()), 7);
  EXPECT(run(useShuffled, (int2 *)upload(Instance<7>())), 7);
  EXPECT(run(readArgument, OnlyOffsets()), 60);

  Cell cell;
  cell.following = upload(Cell());
  EXPECT(run(sumChain, uploadAs<Link>(cell)), 16);
  Face face;
  face.following = upload(Face());
  EXPECT(run(sumChain, uploadAs<Link>(face)), 16);

  EXPECT(run(destroy, uploadAs<Base>(Layered())), 20);
  EXPECT(run(use, uploadLocal<30>(true)), 37);
  EXPECT(run(use, uploadLocal<30>(false)), -23);
  struct Local : Base {
    Counted<6> member;
    BOTH int value() const override { return 70; }
  };
  EXPECT(run(use, upload(Local())), 77);
  EXPECT(run(destroy, upload(Local())), 6);
  EXPECT(run(deleteCopy, upload(Local()), sizeof(Local)), 6);
  EXPECT(run(deleteCopy, upload(Plain()), sizeof(Plain)), 10);

  void *memory = nullptr;
  EXPECT(cudaMallocManaged(&memory, sizeof(Instance<3>)), cudaSuccess);
  Base *volatile managed = new (memory) Instance<3>;
  EXPECT(run(use, managed), 303);
  EXPECT(managed->value(), 3);

  EXPECT(run(useDriver, upload(Driver{upload(Operations{getNine})})), 9);
  EXPECT(run(usePage, upload(Page{upload(long(sizeof(long *))), {}}), 0), 10);
  long numbers[] = {1, 2, 3, 4};
  EXPECT(run(readBefore, upload(*upload(numbers) + 3)), 1);
}
