// The kernel of calls/shapes.cu. It takes its classes from the plugin that the argument names, or
// with -DONE_FILE from this file. It also prints what the first launch and each later one cost.
#include "shape.h"
#include <chrono>
#include <dlfcn.h>

#ifdef ONE_FILE
#include "classes.cu"
#endif

__global__ void trace(Shape *const *list, int count, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Ray ray{{0, 0, 0}, {((i & 2047) - 1024) / 4096.f, ((i >> 11) - 512) / 4096.f, 0.96f}};
  float best = 100;
  int which = 0;
  for (int k = 0; k < count; ++k) {
    float t = list[k]->hit(ray);
    if (t > 0 && t < best) {
      best = t;
      which = k;
    }
  }
  out[i] = list[which]->shade(best);
}

template <class Work> double microseconds(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  CHECK(cudaDeviceSynchronize());
  return time.count();
}

int main(int, char **argv) {
#ifdef ONE_FILE
  auto *builder = buildShapes;
#else
  auto *builder =
      reinterpret_cast<Shape **(*)(int)>(dlsym(dlopen(argv[1], RTLD_NOW), "buildShapes"));
#endif
  const int n = 1 << 21, count = 256, batch = 200;
  Shape **list = builder(count);
  float *out = deviceArray<float>(n);
  auto launch = [&] { trace<<<1, 1>>>(list, 1, out); };
  double first = microseconds(launch), later = 1e9;
  for (int round = 0; round < 200; ++round)
    later = std::min(later, microseconds([&] {
                              for (int each = 0; each < batch; ++each)
                                launch();
                            }) / batch);
  std::printf("first launch %.2f ms, later ones %.2f us, ", first / 1000, later);
  report("kernel and checksum", out, n, [&] { trace<<<n / 256, 256>>>(list, count, out); });
}
