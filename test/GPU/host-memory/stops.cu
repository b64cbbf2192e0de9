// usage: stops CASE
//
// Each case but `allowed` and `freed` hands a kernel some host memory.

#include "../check.h"

#include <cstring>
#include <vector>

struct Law {
  __host__ __device__ virtual int at(int x) const { return x; }
};
struct Square : Law {
  __host__ __device__ int at(int x) const override { return x * x; }
};

__global__ void call(const Law *law, int *out) { out[threadIdx.x] = law->at(threadIdx.x); }
__global__ void callEach(const Law *const *laws, int count, int *out) {
  for (int index = 0; index < count; ++index)
    *out += laws[index]->at(index);
}
__device__ __noinline__ int callInside(const Law *law) { return law->at(2); }
__global__ void callBelow(const Law *law, int *out) { *out = callInside(law); }
void copyInOtherUnit(const int *from, int *to);

static int table[32];

static void useWhatIsAllowed(int *out) {
  Square *pinned, square;
  CK(cudaMallocHost(&pinned, sizeof square));
  std::memcpy(static_cast<void *>(pinned), &square, sizeof square);
  call<<<1, 32>>>(pinned, out);
  expect("pinned", out, 32, [](int i) { return i * i; });

  auto *values = new int[32]();
  CK(cudaHostRegister(values, 32 * sizeof(int), cudaHostRegisterDefault));
  copyInOtherUnit(values, out);
  expect("registered", out, 32, [](int) { return 0; });
}

static void useRegisteredObject(int *out) {
  auto *registered = new (std::aligned_alloc(4096, 4096)) Square;
  const Law *laws[] = {registered, registered};
  CK(cudaHostRegister(registered, 4096, cudaHostRegisterDefault));
  callBelow<<<1, 1>>>(registered, out);
  callEach<<<1, 1>>>(upload(laws, 2), 2, out);
  expect("registered object", out, 1, [](int) { return 5; });
}

int main(int, char **words) {
  auto is = [&](const char *name) { return !std::strcmp(words[1], name); };
  int *out = deviceArray<int>(32);
  Square local;
  const Law *laws[] = {upload(&local, 1), new Square};
  std::vector<int> large(1 << 22);
  if (is("reset")) {
    useWhatIsAllowed(out);
    CK(cudaDeviceReset());
    out = deviceArray<int>(32);
  }
  if (is("allowed") || is("freed"))
    useWhatIsAllowed(out);
  if (is("allowed"))
    useRegisteredObject(out);
  if (is("new") || is("reset") || is("unchecked"))
    call<<<64, 32>>>(new Square, out);
  if (is("stack"))
    call<<<1, 32>>>(&local, out);
  if (is("list"))
    callEach<<<1, 1>>>(upload(laws, 2), 2, out);
  if (is("first"))
    callEach<<<1, 1>>>(upload(laws + 1, 1), 1, out);
  if (is("below"))
    callBelow<<<1, 1>>>(new Square, out);
  if (is("large"))
    copyInOtherUnit(large.data(), out);
  if (is("static"))
    copyInOtherUnit(out, table);
  if (is("freed")) {
    int *freed = deviceArray<int>(1 << 24);
    CK(cudaFree(freed));
    copyInOtherUnit(freed, out);
  }
  cudaError_t error = cudaDeviceSynchronize();
  if (error && !is("unchecked")) {
    std::printf("%s\n", cudaGetErrorName(error));
    std::fflush(stdout);
    std::_Exit(1);
  }
  CK(error ? cudaSuccess : cudaDeviceReset());
  return error ? 1 : pass();
}
