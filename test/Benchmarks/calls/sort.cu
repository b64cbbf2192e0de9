// A bitonic sort of records in shared memory, with a comparator called between barriers.
// -DBY_HAND: the template instantiation for the chosen comparator.
#include "bench.h"
struct Record {
  uint32_t key;
  float weight;
};
using Less = bool (*)(const Record &, const Record &);
__device__ bool byKey(const Record &a, const Record &b) { return a.key < b.key; }
__device__ bool byKeyDescending(const Record &a, const Record &b) { return a.key > b.key; }
__device__ bool byLowBits(const Record &a, const Record &b) {
  return __brev(a.key) < __brev(b.key);
}
__device__ bool byWeight(const Record &a, const Record &b) {
  return a.weight < b.weight || (a.weight == b.weight && a.key < b.key);
}
__device__ Less orders[] = {byKey, byKeyDescending, byLowBits, byWeight};

constexpr int tileSize = 512;
template <class Compare> __device__ void sortTile(Compare less, uint32_t *out) {
  __shared__ Record tile[tileSize];
  uint32_t first = blockIdx.x * tileSize;
  for (uint32_t i = threadIdx.x; i < tileSize; i += blockDim.x)
    tile[i] = {mix(first + i), (mix(first + i + 1) & 255) / 16.f};
  for (int size = 2; size <= tileSize; size *= 2)
    for (int stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      int low = 2 * threadIdx.x - (threadIdx.x & (stride - 1)), high = low + stride;
      if (less(tile[high], tile[low]) == !(low & size)) {
        Record moved = tile[low];
        tile[low] = tile[high];
        tile[high] = moved;
      }
    }
  __syncthreads();
  // Differences, so that the checksum depends on the order.
  out[first / 2 + threadIdx.x] =
      fabsf(tile[2 * threadIdx.x + 1].weight - tile[2 * threadIdx.x].weight) * 16;
}
#ifdef BY_HAND
__global__ void sort(Less, uint32_t *out) {
  sortTile([](const Record &a, const Record &b) { return byWeight(a, b); }, out);
}
#else
__global__ void sort(Less less, uint32_t *out) { sortTile(less, out); }
#endif

int main() {
  const int n = 1 << 24;
  Less host[4];
  CHECK(cudaMemcpyFromSymbol(host, orders, sizeof host));
  uint32_t *out = deviceArray<uint32_t>(n / 2);
  report("sort", out, n / 2, [&] { sort<<<n / tileSize, tileSize / 2>>>(host[3], out); });
}
