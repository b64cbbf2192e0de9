// On the host the two classes have the same code, so with -O2 -fno-rtti the compiler gives them one
// vtable.
#include "../../check.h"
#include <new>
#ifdef __CUDA_ARCH__
#define ON_DEVICE(value) (value)
#else
#define ON_DEVICE(value) 0
#endif
struct Filter {
  __host__ __device__ virtual int apply(int x) const = 0;
};
static __host__ __device__ const Filter *make(void *place, bool up) {
  struct Raise : Filter {
    __host__ __device__ int apply(int x) const override { return ON_DEVICE(x + 10); }
  };
  struct Lower : Filter {
    __host__ __device__ int apply(int x) const override { return ON_DEVICE(x - 10); }
  };
  if (up)
    return new (place) Raise;
  return new (place) Lower;
}
__global__ void run(const Filter *filter, int *out) {
  out[threadIdx.x] = filter->apply(threadIdx.x);
}
int main() {
  void *place;
  CK(cudaMallocManaged(&place, 8));
  int *out = deviceArray<int>(32);
  run<<<1, 32>>>(make(place, true), out);
  expect("raise", out, 32, [](int i) { return i + 10; });
  run<<<1, 32>>>(make(place, false), out);
  expect("lower", out, 32, [](int i) { return i - 10; });
  return pass();
}
