// A kernel chooses the next kernel, and the host launches it.
#include "../../check.h"
using Kernel = void (*)(int *);
__global__ void sparse(int *out) { out[threadIdx.x] = 1; }
__global__ void dense(int *out) { out[threadIdx.x] = 2; }
__global__ void plan(Kernel *next, int filled) { *next = filled > 50 ? dense : sparse; }
int main() {
  Kernel *slot = deviceArray<Kernel>(1), next;
  int *out = deviceArray<int>(32);
  plan<<<1, 1>>>(slot, 80);
  SYNC();
  CK(cudaMemcpy(&next, slot, sizeof next, cudaMemcpyDeviceToHost));
  void *arguments[] = {&out};
  CK(cudaLaunchKernel(reinterpret_cast<void *>(next), 1, 32, arguments, 0, nullptr));
  expect("out", out, 32, [](int) { return 2; });
  return pass();
}
