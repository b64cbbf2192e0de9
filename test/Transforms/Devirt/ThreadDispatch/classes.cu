// One test of an object's class serves the calls through its other base, those that it makes on
// itself, and later rounds of a loop. A kernel's own callback is tested once, barriers and all.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world %t.ptx | FileCheck %s --implicit-check-not=call

#include <new>

struct Sensor {
  float reading;
  __device__ virtual float filter(float) const = 0;
  __device__ virtual void sense(float signal) { reading = filter(signal); }
};
struct Actuator {
  __device__ virtual void drive(float *out) = 0;
};
struct Both : Sensor, Actuator {};
template <int N> struct Device : Both {
  __device__ float filter(float x) const override { return N * x + reading; }
  __device__ void drive(float *out) override { *out = *out * N + reading; }
};
__global__ void build(void **at) { new (at[0]) Device<2>, new (at[1]) Device<3>; }

// Each of the two loops has only the comparison of its counter.
// CHECK-LABEL:   .entry regulate(
// CHECK-COUNT-2: ld.const.u32 {{.*}}__ptxopt_address_points
// CHECK-NOT:     __ptxopt_address_points
extern "C" __global__ void regulate(Both *device, float *out, int steps) {
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    device->sense(step);
    device->drive(out);
  }
}

__device__ int negate(int x, int y) { return y - x; }
__device__ int square(int x, int y) { return x * x + y; }
__device__ int (*operators[])(int, int) = {negate, square};

// CHECK-LABEL:   .entry stages(
// CHECK-COUNT-2: setp.eq.u64
// CHECK-NOT:     setp.eq.u64
extern "C" __global__ void stages(int (*op)(int, int), int *cells) {
  for (int stage = 0; stage < 5; ++stage) {
    for (int i = 1; i < 20; ++i)
      cells[threadIdx.x] ^= cells[threadIdx.x + i * 64];
    cells[threadIdx.x] = op(cells[threadIdx.x ^ 1 << stage], stage);
    __syncthreads();
  }
}
