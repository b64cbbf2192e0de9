#include "../../check.h"
#include "api.h"
#include <new>
__constant__ int offset = 1;
__device__ int served;

struct Rubber : Material {
  int stiffness;
  explicit Rubber(int stiffness) : stiffness(stiffness) {}
  __host__ __device__ int respond(int x) const override {
#ifdef __CUDA_ARCH__
    atomicAdd(&served, 1);
    return stiffness * x + offset;
#else
    return -1;
#endif
  }
};

static Material *make(int stiffness) {
  void *place;
  CK(cudaMallocManaged(&place, sizeof(Rubber)));
  return new (place) Rubber(stiffness);
}
static void setOffset(int value) { CK(cudaMemcpyToSymbol(offset, &value, sizeof value)); }
static int calls() {
  int count;
  CK(cudaMemcpyFromSymbol(&count, served, sizeof count));
  return count;
}
extern "C" Plugin plugin() { return {make, setOffset, calls}; }
