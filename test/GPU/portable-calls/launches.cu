// Kernels that are launched from the device call what the host and the device took.
#include "expect.h"

using Op = int (*)(int);
struct Model {
  __host__ __device__ virtual int value() const { return 1000; }
};
static __device__ int bias;
__device__ int twice(int x) { return 2 * x + bias; }
__device__ int thrice(int x) { return 3 * x; }

__global__ void child(int *out, Op op, const Model *model) {
  atomicAdd(out, op(10) + model->value());
}
__global__ void parent(int *out, Op op, const Model *model) {
  child<<<1, 1>>>(out, op, model);
  child<<<1, 1, 0, cudaStreamTailLaunch>>>(out, thrice, model);
}

int main() {
  int value = 100;
  EXPECT(cudaMemcpyToSymbol(bias, &value, sizeof value), cudaSuccess);
  EXPECT(run(parent, twice, upload(Model())), 2150);
}
