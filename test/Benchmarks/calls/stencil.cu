// A memory-bound finite-volume sweep with a flux limiter held in a struct. The module also holds
// one register-hungry callback of another signature, which the sweep can never call. -DBY_HAND: the
// limiter called directly.
// -DON_HOST: the host fills the struct, for portable-calls.
#include "bench.h"
struct Grid {
  const float *in;
  float *out;
  int n;
  float (*limiter)(float, float);
  void (*source)(double *, int);
};
__device__ float minmod(float a, float b) { return a * b <= 0 ? 0 : fabsf(a) < fabsf(b) ? a : b; }
__device__ float vanLeer(float a, float b) { return a * b <= 0 ? 0 : __fdividef(2 * a * b, a + b); }
__device__ void chemistry(double *y, int rounds) {
  double v[48];
#pragma unroll
  for (int i = 0; i < 48; ++i)
    v[i] = y[i];
  for (int r = 0; r < rounds; ++r)
#pragma unroll
    for (int i = 0; i < 48; ++i)
      v[i] += v[(i + 7) % 48] * v[(i + 19) % 48];
#pragma unroll
  for (int i = 0; i < 48; ++i)
    y[i] = v[i];
}
__global__ void setup(Grid *g, float *in, float *out, int n, int choice) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  in[i] = (mix(i) & 1023) / 1024.f;
#ifndef ON_HOST
  if (i == 0)
    *g = {in, out, n, choice ? vanLeer : minmod, chemistry};
#endif
}
__global__ void react(const Grid *g, double *y) { g->source(y + 48 * threadIdx.x, g->n); }
__global__ void sweep(const Grid *grid) {
  const Grid g = *grid;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float a = g.in[max(i - 2, 0)], b = g.in[max(i - 1, 0)], c = g.in[i],
        d = g.in[min(i + 1, g.n - 1)];
#ifdef BY_HAND
  g.out[i] = c - 0.4f * (c - b) - 0.12f * (minmod(c - b, d - c) - minmod(b - a, c - b));
#else
  g.out[i] = c - 0.4f * (c - b) - 0.12f * (g.limiter(c - b, d - c) - g.limiter(b - a, c - b));
#endif
}
int main() {
  const int n = 1 << 26;
  Grid *g = deviceArray<Grid>(1);
  float *in = deviceArray<float>(n), *out = deviceArray<float>(n);
  setup<<<n / 256, 256>>>(g, in, out, n, 0);
#ifdef ON_HOST
  const Grid grids[] = {{in, out, n, minmod, chemistry}, {in, out, n, vanLeer, chemistry}};
  copyToDevice(g, grids, 1);
#endif
  report("stencil", out, n, [&] { sweep<<<n / 256, 256>>>(g); });
}
