// C-style objects: random-number streams on the stack, each with a pointer to a table of
// operations. -DBY_HAND: a switch around a template.
#include "bench.h"
struct Stream;
struct Operations {
  void (*seed)(Stream *, uint32_t);
  uint32_t (*next)(Stream *);
};
struct Stream {
  const Operations *operations;
  uint32_t a, b;
};
__device__ void seedOne(Stream *s, uint32_t x) {
  s->a = mix(x) | 1;
  s->b = 0;
}
__device__ void seedTwo(Stream *s, uint32_t x) {
  s->a = mix(x);
  s->b = mix(~x) | 1;
}
__device__ uint32_t congruential(Stream *s) { return s->a = s->a * 1664525u + 1013904223u; }
__device__ uint32_t xorshift(Stream *s) {
  s->a ^= s->a << 13;
  s->a ^= s->a >> 17;
  return s->a ^= s->a << 5;
}
__device__ uint32_t counter(Stream *s) { return mix(s->a += s->b); }
__device__ const Operations generators[] = {
    {seedOne, congruential}, {seedOne, xorshift}, {seedTwo, counter}};

template <class Next> __device__ uint32_t throwDarts(Next next, int darts) {
  uint32_t hits = 0;
  for (int d = 0; d < darts; ++d) {
    uint32_t x = next() >> 17, y = next() >> 17;
    hits += x * x + y * y < 1u << 30;
  }
  return hits;
}
__global__ void estimate(int darts, uint32_t *out) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, kind = blockIdx.x % 3;
  Stream s{&generators[kind]};
#ifdef BY_HAND
  if (kind == 2)
    seedTwo(&s, i);
  else
    seedOne(&s, i);
  uint32_t hits = kind == 0   ? throwDarts([&] { return congruential(&s); }, darts)
                  : kind == 1 ? throwDarts([&] { return xorshift(&s); }, darts)
                              : throwDarts([&] { return counter(&s); }, darts);
#else
  s.operations->seed(&s, i);
  uint32_t hits = throwDarts([&] { return s.operations->next(&s); }, darts);
#endif
  out[i] = mix(hits + i);
}
int main() {
  const int n = 1 << 21;
  uint32_t *out = deviceArray<uint32_t>(n);
  report("streams", out, n, [&] { estimate<<<n / 256, 256>>>(128, out); });
}
