// Launches a kernel from the device.

#include <cstdio>

__global__ void child(int *out) { *out = 42; }
__global__ void parent(int *out) { child<<<1, 1>>>(out); }

int main() {
  int *device, result = 0;
  cudaMalloc(&device, sizeof result);
  parent<<<1, 1>>>(device);
  cudaMemcpy(&result, device, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result == 42 ? "PASS" : "FAIL");
  return result != 42;
}
