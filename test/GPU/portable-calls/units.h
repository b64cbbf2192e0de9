#pragma once

#ifndef __CUDACC__
#define __host__
#define __device__
#endif

using Op = int (*)(int);

struct Model {
  __host__ __device__ virtual int value() const { return 1; }
};
struct Inline : Model {
  __host__ __device__ int value() const override { return 2; }
};
inline __host__ __device__ int everywhere(int x) { return x + 3; }

/// What one copy of unit.cu offers.
struct Unit {
  void (*setGain)(int);
  Model *(*buildOnDevice)();
  Op (*takeOnDevice)(int which);
  Op takenOnHost;
  int (*call)(Op);
  int (*evaluate)(const Model *);
};
Unit unit1();
Unit unit2();

__host__ __device__ int lent(int x);
__host__ __device__ int replaced(int x);
Op takeInPlainCxx();
Inline buildInPlainCxx();
