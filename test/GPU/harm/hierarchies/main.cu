// Unrelated classes have functions of one signature in one slot. Each kernel seems to call only
// one hierarchy, or a class seems to be of none.
#include "../../check.h"
struct Gain {
  __device__ virtual int apply(int x) const { return 2 * x; }
};
struct Triple : Gain {
  __device__ int apply(int x) const override { return 3 * x; }
};
struct Stage {
  __device__ virtual int run(int x) const { return x + 1; }
};
struct Amplifier : Stage {
  const Gain *const *gain;
  __host__ __device__ constexpr Amplifier(const Gain *const *gain) : gain(gain) {}
  __device__ int run(int x) const override { return (*gain)->apply(x); }
};
// Its base shares the vtable pointer, and takes no room.
struct Shared : virtual Stage {
  __device__ int run(int x) const override { return x + 28; }
};
struct Both : Gain, Stage {
  __device__ int run(int x) const override { return apply(x) + 14; }
};
typedef struct : Stage {
} Unnamed;
struct BelowUnnamed : Unnamed {
  __device__ int run(int x) const override { return 3 * x; }
};
struct Alone {
  __device__ virtual int run(int x) const { return x + 28; }
};
struct Other {
  __device__ virtual int run(int x) const { return 3 * x; }
};
struct Holder {
  const Alone *const *alone;
  __device__ virtual int get(int x) const { return (*alone)->run(x); }
};

__device__ const Gain *gain;
__device__ const Stage *stages[4];
__device__ const Alone *alone;
__device__ const Other *other;
__device__ const Holder *holder;
__global__ void build() {
  struct Local : Stage {
    __device__ int run(int x) const override { return 56 - x; }
  };
  gain = new Triple;
  stages[0] = new Shared, stages[1] = new Both, stages[2] = new BelowUnnamed, stages[3] = new Local;
  alone = new Alone, other = new Other;
  Holder *made = new Holder;
  made->alone = &alone;
  holder = made;
}

__global__ void throughBases(int *out) { out[threadIdx.x] = stages[threadIdx.x]->run(14); }

// In the rest, nvcc inlines a function that calls another hierarchy.
__global__ void onStack(int *out) {
  Holder own;
  own.alone = &alone;
  const Holder *seen = &own;
  *out = other->run(0) + seen->get(14);
}

__device__ int viaAlone(int x) { return alone->run(x); }
static __device__ __noinline__ int helper(int (*function)(int)) {
  return other->run(0) + function(14);
}
__global__ void constantArgument(int *out) { *out = helper(viaAlone); }

__device__ int (*const fixed)(int) = viaAlone;
__global__ void constantPointer(int *out) { *out = other->run(0) + fixed(14); }

using Function = int (*)(int);
__device__ const Function table[2] = {viaAlone, viaAlone};
static __device__ const Function (*const chosen)[2] = &table;
template <class T> __device__ int callFirst(const T &list) { return (*list)[0](14); }
__global__ void pointerToArray(int *out) { *out = other->run(0) + callFirst(chosen); }

static __shared__ Function stored;
struct Reader {
  __device__ virtual long read(long, long) const { return other->run(0) + stored(14); }
};
__device__ const Reader *reader;
__global__ void buildReader() { reader = new Reader; }
__global__ void storedOnce(int *out) {
  if (threadIdx.x == 0)
    stored = viaAlone;
  __syncthreads();
  *out = reader->read(0, 0);
}

__global__ void pointerToMember(int *out) {
  int (Alone::*member)(int) const = &Alone::run;
  *out = other->run(0) + (alone->*member)(14);
}

__global__ void inMember(int *out) { *out = other->run(0) + holder->get(14); }

__global__ void ofBoth(int *out) {
  Amplifier amplifier(&gain);
  const Stage *volatile seen = &amplifier;
  *out = seen->run(14);
}

int main() {
  int *out = deviceArray<int>(12);
  build<<<1, 1>>>();
  throughBases<<<1, 4>>>(out);
  onStack<<<1, 1>>>(out + 4);
  constantArgument<<<1, 1>>>(out + 5);
  constantPointer<<<1, 1>>>(out + 6);
  pointerToMember<<<1, 1>>>(out + 7);
  inMember<<<1, 1>>>(out + 8);
  ofBoth<<<1, 1>>>(out + 9);
  pointerToArray<<<1, 1>>>(out + 10);
  buildReader<<<1, 1>>>();
  storedOnce<<<1, 1>>>(out + 11);
  expect("answers", out, 12, [](int) { return 42; });
  return pass();
}
