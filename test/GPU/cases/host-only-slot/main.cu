// One virtual function exists only on the host, so the later slots differ between the two vtables.
#include "../../check.h"
struct Fluid {
#ifndef __CUDA_ARCH__
  virtual const char *name() const { return "fluid"; }
#endif
  __host__ __device__ virtual int density() const { return 1; }
  __host__ __device__ virtual int viscosity() const { return 2; }
};
struct Oil : Fluid {
  __host__ __device__ int density() const override { return 12; }
  __host__ __device__ int viscosity() const override { return 3; }
};
__global__ void query(const Fluid *fluid, int *out) { *out = fluid->viscosity(); }
int main() {
  Oil oil;
  int *out = deviceArray<int>(1);
  query<<<1, 1>>>(upload(&oil, 1), out);
  expect("viscosity", out, 1, [](int) { return 3; });
  return pass();
}
