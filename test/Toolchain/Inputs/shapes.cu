#include "shapes.h"

__device__ int length = 5;

namespace {
struct Line : Shape {
  __host__ __device__ int area() const override {
#ifdef __CUDA_ARCH__
    return length;
#else
    return 0;
#endif
  }
};
} // namespace

BOTH int twice(int x) { return 2 * x; }

__global__ void build(Shape **place) { *place = new Line; }
void buildLine(Shape **place) { build<<<1, 1>>>(place); }
