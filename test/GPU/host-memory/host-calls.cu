// usage: host-calls CASE
//
// The host calls an object that a kernel built, and whose class it has no vtable for.

#include "../check.h"

#include <cstring>
#include <new>

struct Law {
  __host__ __device__ virtual int at(int x) const = 0;
#ifndef __CUDA_ARCH__
  virtual void print() const {}
#endif
};
struct Uneven : Law {
  __host__ __device__ int at(int x) const override { return x; }
};

struct Rule {
  __host__ __device__ virtual int apply(int x) const = 0;
};

__global__ void buildUneven(void *place) { new (place) Uneven(); }
__global__ void buildLocal(void *place) {
  struct Local : Rule {
    __host__ __device__ int apply(int x) const override { return x; }
  };
  new (place) Local();
}

int main(int, char **words) {
  void *place;
  CK(cudaMallocManaged(&place, 64));
  bool isLocal = !std::strcmp(words[1], "local");
  (isLocal ? buildLocal : buildUneven)<<<1, 1>>>(place);
  SYNC();
  if (!std::strcmp(words[1], "other"))
    return *static_cast<volatile int *>(deviceArray<int>(1));
  return isLocal ? static_cast<Rule *>(place)->apply(0) : static_cast<Law *>(place)->at(0);
}
