// A chain of filters drawn from a hundred subclasses.
// -DBY_HAND: a type tag and a switch of a hundred cases.
#include "bench.h"
#include <new>
struct Filter {
  int tag;
  uint32_t key;
  __device__ virtual uint32_t apply(uint32_t x) const = 0;
};
template <int N> struct Numbered final : Filter {
  __device__ uint32_t apply(uint32_t x) const override {
    if (N % 4 == 0)
      return (x ^ key) * (2 * N + 3);
    if (N % 4 == 1)
      return __funnelshift_l(x, x, N % 31 + 1) + key;
    if (N % 4 == 2)
      return x + __popc(x & key) * N;
    return (x ^ x >> (N % 13 + 3)) - key;
  }
};
#define TEN(X, n)                                                                                  \
  X(n) X(n + 1) X(n + 2) X(n + 3) X(n + 4) X(n + 5) X(n + 6) X(n + 7) X(n + 8) X(n + 9)
#define HUNDRED(X)                                                                                 \
  TEN(X, 0)                                                                                        \
  TEN(X, 10) TEN(X, 20) TEN(X, 30) TEN(X, 40) TEN(X, 50) TEN(X, 60) TEN(X, 70) TEN(X, 80) TEN(X, 90)
#define MAKE(n)                                                                                    \
  case n:                                                                                          \
    f = new (pool + 16 * i) Numbered<n>;                                                           \
    break;
#define APPLY(n)                                                                                   \
  case n:                                                                                          \
    x = ((const Numbered<n> *)f)->apply(x);                                                        \
    break;

__global__ void build(Filter **list, char *pool) {
  int i = threadIdx.x, tag = mix(i) % 100;
  Filter *f = nullptr;
  switch (tag) { HUNDRED(MAKE) }
  f->tag = tag;
  f->key = mix(i + 500);
  list[i] = f;
}
__global__ void filter(Filter *const *list, int count, uint32_t *out) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, x = i;
  for (int k = 0; k < count; ++k) {
    const Filter *f = list[k];
#ifdef BY_HAND
    switch (f->tag) { HUNDRED(APPLY) }
#else
    x = f->apply(x);
#endif
  }
  out[i] = x;
}
int main() {
  const int n = 1 << 21, count = 256;
  Filter **list = deviceArray<Filter *>(count);
  build<<<1, count>>>(list, deviceArray<char>(16 * count));
  uint32_t *out = deviceArray<uint32_t>(n);
  report("hundred", out, n, [&] { filter<<<n / 256, 256>>>(list, count, out); });
}
