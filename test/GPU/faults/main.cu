// usage: main [NAME]
// Does one wrong thing, and prints the errors that it gets. With no name it lists the names.

#include "../check.h"

#include <cassert>
#include <cstring>

using Function = int (*)(int);
__device__ int twice(int x) { return 2 * x; }
__device__ Function known = twice;

void onHost() {}

__global__ void read(const int *from, int *to) { *to = from[threadIdx.x]; }
__global__ void write(int *to) { to[threadIdx.x] = 1; }
__global__ void call(Function function, int *to) { *to = function(*to) + known(1); }
__global__ void inShared(int *to, int offset) {
  __shared__ volatile char bytes[64];
  *to = *reinterpret_cast<volatile int *>(bytes + offset);
}
__global__ void inLocal(int *to, int index) {
  volatile int cells[8];
  cells[index] = 1;
  *to = cells[*to & 7];
}
__global__ void atomicInLocal(int *to, bool isLocal) {
  int cell = 0;
  int *volatile pointer = isLocal ? &cell : to;
  atomicAdd(pointer, 1);
  *to = cell;
}
__global__ void sharedAsGlobal(int *to) {
  __shared__ int cell;
  int *volatile pointer = &cell;
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(*to) : "l"(pointer));
}
__global__ void trap() { __trap(); }
__global__ void check(int limit) { assert(threadIdx.x < limit); }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void hungry(double *values) {
  double kept[60];
  for (int i = 0; i < 60; ++i)
    kept[i] = values[i];
#pragma unroll 1
  for (int round = 0; round < values[0]; ++round)
    for (int i = 0; i < 60; ++i)
      kept[i] = kept[i] * kept[(i + 7) % 60] + 1;
  for (int i = 0; i < 60; ++i)
    values[i] = kept[i];
}

template <int Words> __device__ __noinline__ int descend(volatile int *deepest, int depth) {
  volatile int cells[Words];
  for (int i = 0; i < Words; ++i)
    cells[i] = depth;
  *deepest = cells[0];
  __threadfence_system();
  return depth > 100000 ? 0 : descend<Words>(deepest, depth + 1) + cells[depth % Words];
}
template <int Words> __global__ void recurse(int *deepest) { descend<Words>(deepest, 1); }

template <int Words> void overflow(size_t limit) {
  int *deepest;
  CK(cudaMallocHost(&deepest, sizeof(int)));
  if (limit)
    CK(cudaDeviceSetLimit(cudaLimitStackSize, limit));
  recurse<Words><<<1, 1>>>(deepest);
  cudaDeviceSynchronize();
  std::printf("depth %d, ", *deepest);
}

static int *memory;

static const struct {
  const char *name;
  void (*run)();
} faults[] = {
    {"null", [] { read<<<1, 1>>>(nullptr, memory); }},
    {"host-heap", [] { read<<<1, 1>>>(new int(), memory); }},
    {"far-outside", [] { write<<<1, 1>>>(memory + (1LL << 33)); }},
    {"misaligned",
     [] { write<<<1, 1>>>(reinterpret_cast<int *>(reinterpret_cast<char *>(memory) + 2)); }},
    {"misaligned-null", [] { write<<<1, 1>>>(reinterpret_cast<int *>(2)); }},
    {"shared-outside", [] { inShared<<<1, 1>>>(memory, 1 << 17); }},
    {"shared-misaligned", [] { inShared<<<1, 1>>>(memory, 2); }},
    {"local-outside", [] { inLocal<<<1, 1>>>(memory, 1 << 16); }},
    {"local-atomic", [] { atomicInLocal<<<1, 1>>>(memory, true); }},
    {"shared-as-global", [] { sharedAsGlobal<<<1, 1>>>(memory); }},
    {"call-null", [] { call<<<1, 1>>>(nullptr, memory); }},
    {"trap", [] { trap<<<1, 1>>>(); }},
    {"assert", [] { check<<<1, 2>>>(1); }},
    {"stack-small-frames", [] { overflow<1>(0); }},
    {"stack-large-frames", [] { overflow<60>(0); }},
    {"stack-raised", [] { overflow<9>(5000); }},
    {"stack-lowered", [] { overflow<1>(256); }},
    {"registers", [] { hungry<<<1, 1024>>>(reinterpret_cast<double *>(memory)); }},
    {"launch-bounds", [] { bounded<<<1, 65>>>(); }},
    {"shared-too-large", [] { write<<<1, 1, 49 << 10>>>(memory); }},
    {"block-too-large", [] { write<<<1, 1025>>>(memory); }},
    {"empty-grid", [] { write<<<0, 1>>>(memory); }},
    {"not-a-kernel",
     [] { cudaLaunchKernel(reinterpret_cast<void *>(onHost), 1, 1, nullptr, 0, 0); }},
};

int main(int argc, char **argv) {
  for (const auto &fault : faults) {
    if (argc == 1) {
      std::puts(fault.name);
    } else if (!std::strcmp(argv[1], fault.name)) {
      memory = deviceArray<int>(1024);
      std::printf("%s: ", fault.name);
      fault.run();
      cudaError_t waited = cudaDeviceSynchronize(), last = cudaGetLastError(),
                  next = cudaGetLastError();
      std::printf("wait %d, last %d, next %d, later %d\n", waited, last, next,
                  cudaMalloc(&memory, 4));
    }
  }
}
