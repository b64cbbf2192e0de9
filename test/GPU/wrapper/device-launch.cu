// A kernel that is launched from the device needs its descriptor, and not its code's address.
#include <cstdio>

__device__ int result;
__global__ void child(int x) { result = x; }
__global__ void parent() { child<<<1, 1>>>(42); }

int main() {
  int value = 0;
  parent<<<1, 1>>>();
  cudaError_t error = cudaMemcpyFromSymbol(&value, result, sizeof value);
  std::puts(value == 42 ? "PASS" : cudaGetErrorName(error));
  return value != 42;
}
