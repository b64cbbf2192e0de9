// ptxas begins a function that has a volatile load with a YIELD, after which the threads of a warp
// drift apart. So only a kernel reads a vtable pointer again for its message.
//
// REQUIRES: nvcc
// RUN: ptxopt-nvcc -arch=sm_90 -Xptxas -pass=portable-calls %s -o %t
// RUN: %{joint-ptx} %t | sed -n '/func.* measure($/,/^}/p' | FileCheck %s
// CHECK-NOT: volatile
// CHECK:     __ptxopt_bad_call
// CHECK-NOT: volatile

struct Shape {
  __device__ virtual int area() const { return 1; }
};
struct Square : Shape {
  __device__ int area() const override { return 4; }
};

extern "C" __device__ __noinline__ int measure(const Shape *shape) { return shape->area(); }

__global__ void make(Shape **out) { *out = threadIdx.x ? new Shape : new Square; }
__global__ void run(const Shape *const *shapes, int *out) { *out = measure(shapes[threadIdx.x]); }

int main() {}
