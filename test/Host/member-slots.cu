// The host's pointer to a virtual member is wrong for a class that only the device builds.
// REQUIRES: nvcc
// RUN: ptxopt-nvcc -arch=sm_90 -Xptxas -pass=portable-calls -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning

// CHECK: warning: the host makes a pointer to the virtual member 'moved', whose slot may differ

struct Differs {
#ifndef __CUDA_ARCH__
  virtual int name() { return 0; }
#endif
  __host__ __device__ virtual int moved() { return 1; }
  __host__ __device__ virtual int next() { return 2; }
};
struct Same {
  __host__ __device__ virtual int kept() { return 3; }
};

struct Methods {
  int (Differs::*ofDiffers)();
  int (Same::*ofSame)();
};

__global__ void call(Methods methods, int *result) {
  *result = (Differs().*methods.ofDiffers)() + (Same().*methods.ofSame)();
}

void launch(int *result) { call<<<1, 1>>>({&Differs::moved, &Same::kept}, result); }
