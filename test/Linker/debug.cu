// Units that nvcc compiled for a debugger link, with their lines and a warning.
//
// REQUIRES: nvcc, nvdisasm
// RUN: nvcc -arch=sm_90 -rdc=true -G -ptx %s -o %t.a.ptx -DFIRST
// RUN: nvcc -arch=sm_90 -rdc=true -G -ptx %s -o %t.b.ptx
// RUN: %ptxopt %t.a.ptx %t.b.ptx -o %t.ptx 2>&1 | FileCheck %s --check-prefix=WARNING
// RUN: ptxas -arch=sm_90 -g %t.ptx -o %t.cubin
// RUN: nvdisasm -g %t.cubin | FileCheck %s

// WARNING: a.ptx: warning: linking keeps line information, but drops the debug information (-G)

struct Shape {
  __device__ virtual int sides() { return 3; }
};
__device__ int count(Shape *shape);

#ifdef FIRST
__global__ void kernel(int *out) {
  Shape shape;
  // CHECK-DAG: debug.cu", line [[@LINE+1]]
  *out = count(&shape);
}
#else
__device__ int count(Shape *shape) {
  Shape other;
  // CHECK-DAG: debug.cu", line [[@LINE+1]]
  return shape->sides() + other.sides();
}
#endif
