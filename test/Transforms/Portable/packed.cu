// Each byte of a pointer in a packed initializer is a mask on one value, which start-up code sets.
// REQUIRES: nvcc
// RUN: ptxopt-nvcc -Xptxas -pass=portable-calls %s -o %t && %{joint-ptx} %t | FileCheck %s

__device__ void target() {}
struct __attribute__((packed)) Packed {
  char tag;
  void (*f)();
};
// CHECK: packed[9] = {1, 0xFF([[VALUE:[0-9]+]]), 0xFF00([[VALUE]]),
// CHECK-SAME: 0xFF00000000000000([[VALUE]])};
// CHECK: __ptxopt_host_{{.*}} = {{[{]}}[[VALUE]]};
__device__ Packed packed = {1, target};
__global__ void call() { packed.f(); }
int main() {}
