// Simpson's rule over a C-style callback whose context is a struct on the caller's stack.
// -DBY_HAND: a switch around a template.
#include "bench.h"
struct Integrand {
  float (*function)(float x, void *context);
  void *context;
};
struct Gaussian {
  float mean, scale;
};
struct Polynomial {
  float coefficients[4];
};
struct Resonance {
  float centre, width;
  int evaluations;
};
__device__ float gaussian(float x, void *context) {
  auto *g = static_cast<Gaussian *>(context);
  return __expf((x - g->mean) * (g->mean - x) * g->scale);
}
__device__ float polynomial(float x, void *context) {
  const float *c = static_cast<Polynomial *>(context)->coefficients;
  return c[0] + x * (c[1] + x * (c[2] + x * c[3]));
}
__device__ float resonance(float x, void *context) {
  auto *r = static_cast<Resonance *>(context);
  ++r->evaluations;
  return __fdividef(r->width, (x - r->centre) * (x - r->centre) + r->width);
}

template <class F> __device__ float simpson(F f, int intervals) {
  float h = 1.f / intervals, sum = 0;
  for (int k = 0; k < intervals; ++k)
    sum += f(k * h) + 4 * f((k + 0.5f) * h) + f((k + 1) * h);
  return sum * h / 6;
}
__global__ void integrate(int intervals, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, kind = mix(blockIdx.x) % 3;
  float u = (mix(i) & 1023) / 1024.f;
  Gaussian g{u, 2 + u};
  Polynomial p{{u, 1, 2 * u, 0.5f}};
  Resonance r{u, 0.1f, 0};
#ifdef BY_HAND
  float area = kind == 0   ? simpson([&](float x) { return gaussian(x, &g); }, intervals)
               : kind == 1 ? simpson([&](float x) { return polynomial(x, &p); }, intervals)
                           : simpson([&](float x) { return resonance(x, &r); }, intervals);
#else
  Integrand f = kind == 0   ? Integrand{gaussian, &g}
                : kind == 1 ? Integrand{polynomial, &p}
                            : Integrand{resonance, &r};
  float area = simpson([&](float x) { return f.function(x, f.context); }, intervals);
#endif
  out[i] = area + r.evaluations * 1e-3f;
}
int main() {
  const int n = 1 << 21;
  float *out = deviceArray<float>(n);
  report("quadrature", out, n, [&] { integrate<<<n / 256, 256>>>(128, out); });
}
