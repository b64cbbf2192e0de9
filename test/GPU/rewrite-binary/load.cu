// Loads the fat binary of address.cu through the driver, and runs one of its kernels.

#include <cstdint>
#include <cstdio>

int main(int, char **argv) {
  cudaLibrary_t library;
  cudaKernel_t collect;
  uint64_t *device, host[3] = {};
  void *arguments[] = {&device};
  cudaMalloc(&device, sizeof host);
  bool ok = !cudaLibraryLoadFromFile(&library, argv[1], nullptr, nullptr, 0, nullptr, nullptr, 0) &&
            !cudaLibraryGetKernel(&collect, library, "_Z7collectPm") &&
            !cudaLaunchKernel(collect, 1, 1, arguments) &&
            !cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost) && host[0] &&
            host[1] == host[2];
  std::puts(ok ? "PASS" : "FAIL");
  return !ok;
}
