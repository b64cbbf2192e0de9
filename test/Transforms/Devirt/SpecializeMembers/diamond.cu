// Each class of a diamond gets members that know where its bases lie, and what they call.
// test/GPU/recursion/virtual-bases.cu checks results.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=specialize-members --closed-world %t.ptx -o %t.out
// RUN: FileCheck %s < %t.out
// RUN: ptxas -arch=sm_90 %t.out -o %t.cubin
//
// Only the kernel's own call is still indirect.
// RUN: grep callprototype %t.out | count 1
//
// With no room for a second copy, one class keeps the function that asks.
// RUN: %ptxopt -pass=specialize-members:max-growth=0 --closed-world %t.ptx -o - \
// RUN:   | FileCheck %s --check-prefix=ASKS
// Another module may derive a class of its own.
// RUN: %ptxopt -pass=specialize-members %t.ptx -o - | FileCheck %s --check-prefix=ASKS
//
// CHECK-NOT: ld.u64 {{.*}}+-24]
// ASKS:      ld.u64 {{.*}}+-24]

struct Vehicle {
  int mass = 3;
  __device__ virtual int drive(int distance) const = 0;
  __device__ virtual int effort(int distance) const { return distance * mass; }
};
struct Electric : virtual Vehicle {
  int charge = 5;
  __device__ int drive(int distance) const override { return charge - effort(distance); }
};
struct Cooled : virtual Vehicle {
  int cooling = 7;
  __device__ int effort(int distance) const override { return distance * (mass + cooling); }
};
struct Van : Electric, Cooled {};

__global__ void build(Vehicle **all) {
  all[0] = new Electric;
  all[1] = new Van;
}
__global__ void use(Vehicle **all, int *out) { *out = all[threadIdx.x]->drive(*out); }
