// A kernel builds objects in managed memory. Both sides then call their virtual functions.
#include "../../check.h"
#include <new>
struct Shape {
  __host__ __device__ virtual int area() const = 0;
};
struct Square : Shape {
  int side;
  __host__ __device__ explicit Square(int side) : side(side) {}
  __host__ __device__ int area() const override { return side * side; }
};
__global__ void build(Square *squares) { new (squares + threadIdx.x) Square(threadIdx.x); }
__global__ void measure(const Shape *shape, int *out) { *out = shape->area(); }
int main() {
  Square *squares;
  CK(cudaMallocManaged(&squares, 8 * sizeof(Square)));
  int *out = deviceArray<int>(1);
  build<<<1, 8>>>(squares);
  const Shape *volatile shape = squares + 6;
  measure<<<1, 1>>>(shape, out);
  expect("device", out, 1, [](int) { return 36; });
  same("host", 0, shape->area(), 36);
  return pass();
}
