// Kernels with no indirect call share their unit's variables with functions that only the host
// names.
#include "expect.h"

static __device__ int total;
static __constant__ int gain = 3;
static __shared__ int staged;

static __device__ int &calls() {
  static int count;
  return count;
}
static __device__ __noinline__ int weigh(const int *values, int which) {
  return gain * values[which] + "ab"[total & 1];
}
static __device__ int callback(int x) {
  int values[] = {x, staged};
  ++calls();
  return total += weigh(values, 1) + "xy"[x & 1];
}

__global__ void call(int *out, int (*op)(int)) {
  staged = 2;
  *out = op(0);
}
__global__ void bystander(int *out, int x) {
  int values[] = {x, 2 * x};
  *out = weigh(values, 0) + weigh(values, 1) + 1000 * calls() + 10000 * total;
}

int main() {
  EXPECT(run(call, callback), 6 + 'a' + 'x');
  int value = 1;
  EXPECT(cudaMemcpyToSymbol(gain, &value, sizeof value), cudaSuccess);
  EXPECT(run(bystander, 5), 15 + 2 * 'b' + 1000 + 10000 * 223);
}
