// A class arrives by dlopen after the program's kernel has already run and changed a device
// variable. The plugin's code must see the plugin's own variables, as its host side reads and
// writes them.
#include "../../check.h"
#include "api.h"
#include <dlfcn.h>
#include <new>
#include <string>

__device__ int launches;
struct Steel : Material {
  __host__ __device__ int respond(int x) const override { return 100 * x; }
};
__global__ void apply(const Material *material, int *out) {
  out[threadIdx.x] = material->respond(threadIdx.x);
  if (threadIdx.x == 0)
    ++launches;
}

int main(int, char **argv) {
  int *out = deviceArray<int>(64);
  void *place;
  CK(cudaMallocManaged(&place, sizeof(Steel)));
  Material *steel = new (place) Steel;
  apply<<<1, 64>>>(steel, out);
  expect("steel", out, 64, [](int i) { return 100 * i; });

  std::string self = argv[0];
  void *library = dlopen((self.substr(0, self.rfind('/')) + "/librubber.so").c_str(), RTLD_NOW);
  if (!library)
    return std::printf("FAIL %s\n", dlerror()), 1;
  Plugin rubber = reinterpret_cast<Plugin (*)()>(dlsym(library, "plugin"))();
  Material *soft = rubber.make(3);
  apply<<<1, 64>>>(soft, out);
  expect("rubber", out, 64, [](int i) { return 3 * i + 1; });

  rubber.setOffset(50);
  apply<<<1, 64>>>(soft, out);
  expect("new offset", out, 64, [](int i) { return 3 * i + 50; });
  apply<<<1, 64>>>(steel, out);
  expect("steel again", out, 64, [](int i) { return 100 * i; });

  same("plugin's counter", 0, rubber.calls(), 128);
  int count;
  CK(cudaMemcpyFromSymbol(&count, launches, sizeof count));
  same("program's counter", 0, count, 4);
  return pass();
}
