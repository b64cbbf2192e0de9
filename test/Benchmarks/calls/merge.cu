// CUB's merge sort, with a comparator that is a function pointer.
// -DBY_HAND: a functor.
#include "bench.h"
#include <cub/device/device_merge_sort.cuh>
using Less = bool (*)(const uint32_t &, const uint32_t &);
__device__ bool ascending(const uint32_t &a, const uint32_t &b) { return a < b; }
__device__ bool descending(const uint32_t &a, const uint32_t &b) { return a > b; }
__device__ bool byLowBits(const uint32_t &a, const uint32_t &b) { return __brev(a) < __brev(b); }
#ifdef BY_HAND
struct ByLowBits {
  __device__ bool operator()(const uint32_t &a, const uint32_t &b) const { return byLowBits(a, b); }
};
#else
__device__ Less orders[] = {ascending, descending, byLowBits};
#endif

__global__ void fill(uint32_t *keys) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  keys[i] = mix(i);
}
int main() {
  const int n = 1 << 23;
#ifdef BY_HAND
  ByLowBits less;
#else
  Less less;
  CHECK(cudaMemcpyFromSymbol(&less, orders, sizeof less, 2 * sizeof less));
#endif
  uint32_t *keys = deviceArray<uint32_t>(n), *sorted = deviceArray<uint32_t>(n);
  fill<<<n / 256, 256>>>(keys);
  size_t bytes = 0;
  CHECK(cub::DeviceMergeSort::SortKeysCopy(nullptr, bytes, keys, sorted, n, less));
  char *scratch = deviceArray<char>(bytes);
  report("merge", sorted, n,
         [&] { CHECK(cub::DeviceMergeSort::SortKeysCopy(scratch, bytes, keys, sorted, n, less)); });
}
