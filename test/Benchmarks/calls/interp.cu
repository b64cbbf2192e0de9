// An expression interpreter: every thread runs the same program through a table of 12 operators.
// -DBY_HAND: a switch instead of the table.
// -DON_HOST: the host fills the table, for portable-calls.
#include "bench.h"
#define OPS(X)                                                                                     \
  X(0, a + b)                                                                                      \
  X(1, a - b)                                                                                      \
  X(2, a *b)                                                                                       \
  X(3, a ^ b)                                                                                      \
  X(4, a | (b & 5))                                                                                \
  X(5, a + (b >> 3))                                                                               \
  X(6, max(a, b) + 1)                                                                              \
  X(7, min(a, b) * 3 + a) X(8, __brev(a) + b) X(9, __popc(b) + a) X(10, a * 5 + b) X(11, ~a + 2 * b)
#define DEFINE(n, e)                                                                               \
  __device__ uint32_t op##n(uint32_t a, uint32_t b) { return e; }
#define NAME(n, e) op##n,
#define CASE(n, e)                                                                                 \
  case n:                                                                                          \
    a = op##n(a, b);                                                                               \
    break;
OPS(DEFINE)
#ifdef ON_HOST
__device__ uint32_t (*table[12])(uint32_t, uint32_t);
#elif !defined(BY_HAND)
__device__ uint32_t (*table[])(uint32_t, uint32_t) = {OPS(NAME)};
#endif
__global__ void assemble(int *code) { code[threadIdx.x] = mix(threadIdx.x) % 12; }
__global__ void run(const int *code, int length, uint32_t *out) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, a = mix(i), b = i | 1;
  for (int pc = 0; pc < length; ++pc, b += 2) {
#ifdef BY_HAND
    switch (code[pc]) { OPS(CASE) }
#else
    a = table[code[pc]](a, b);
#endif
  }
  out[i] = a;
}
int main() {
  const int n = 1 << 21, length = 256;
#ifdef ON_HOST
  uint32_t (*onHost[])(uint32_t, uint32_t) = {OPS(NAME)};
  CHECK(cudaMemcpyToSymbol(table, onHost, sizeof onHost));
#endif
  int *code = deviceArray<int>(length);
  assemble<<<1, length>>>(code);
  uint32_t *out = deviceArray<uint32_t>(n);
  report("interp", out, n, [&] { run<<<n / 256, 256>>>(code, length, out); });
}
