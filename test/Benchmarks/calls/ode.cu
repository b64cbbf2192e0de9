// RK4 integrator whose right-hand side is a callback, the same for every thread.
// -DBY_HAND: the template instantiation that an expert would write instead.
// -DON_HOST: the host names the callback, for portable-calls.
#include "bench.h"
struct State {
  float x, y, z;
};
using Rhs = State (*)(State, float);
__device__ State lorenz(State s, float p) {
  return {10 * (s.y - s.x), s.x * (p - s.z) - s.y, s.x * s.y - 2.667f * s.z};
}
__device__ State rossler(State s, float p) {
  return {-s.y - s.z, s.x + 0.2f * s.y, 0.2f + s.z * (s.x - p)};
}
__device__ State damped(State s, float p) { return {s.y, -p * s.x - 0.1f * s.y, -s.z}; }
#ifndef ON_HOST
__device__
#endif
    Rhs models[] = {lorenz, rossler, damped};
__device__ State step(State s, State d, float h) {
  return {s.x + h * d.x, s.y + h * d.y, s.z + h * d.z};
}

template <class F> __device__ void integrate(F f, float *out, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  State s{1 + (mix(i) & 255) / 256.f, 1, 1};
  const float h = 1e-3f, p = 5 + (i & 7);
  for (int n = 0; n < steps; ++n) {
    State a = f(s, p), b = f(step(s, a, h / 2), p), c = f(step(s, b, h / 2), p),
          d = f(step(s, c, h), p);
    s = step(step(step(step(s, a, h / 6), b, h / 3), c, h / 3), d, h / 6);
  }
  out[i] = s.x + s.y + s.z;
}
#ifdef BY_HAND
__global__ void solve(Rhs, float *out, int steps) {
  integrate([](State s, float p) { return lorenz(s, p); }, out, steps);
}
#else
__global__ void solve(Rhs f, float *out, int steps) { integrate(f, out, steps); }
#endif

int main() {
  const int n = 1 << 21;
  Rhs host[3];
#ifdef ON_HOST
  std::copy_n(models, 3, host);
#else
  CHECK(cudaMemcpyFromSymbol(host, models, sizeof host));
#endif
  float *out = deviceArray<float>(n);
  report("ode", out, n, [&] { solve<<<n / 256, 256>>>(host[0], out, 200); });
}
