// One small convex minimization per thread. The BFGS driver takes an objective, a line search and
// a stopping rule, all built on the thread's stack. -DBY_HAND: the driver is a template.
#include "bench.h"

constexpr int N = 4;

#ifdef BY_HAND
#define IMPLEMENTS(Interface)
#define OVER_OBJECTIVE template <class Objective>
#else
#define IMPLEMENTS(Interface) : Interface
#define OVER_OBJECTIVE
struct Objective {
  __device__ virtual float value(const float *x) const = 0;
  __device__ virtual void gradient(const float *x, float *g) const = 0;
};
struct LineSearch {
  // Leaves the new point in `next` and returns the value there.
  __device__ virtual float search(const Objective &f, const float *x, const float *dir, float fx,
                                  float slope, float *next) const = 0;
};
struct StopRule {
  __device__ virtual bool done(float fx, const float *g) = 0;
};
#endif

__device__ inline float inner(const float *a, const float *b) {
  float s = 0;
  for (int i = 0; i < N; i++)
    s += a[i] * b[i];
  return s;
}
__device__ inline float uniform(uint32_t &seed) {
  return ((seed = mix(seed + 1)) >> 8) / 16777216.f;
}

// A chain of hardening springs, each node also tied to an anchor.
struct SpringChain IMPLEMENTS(Objective) {
  float anchor[N], hardening;
  __device__ explicit SpringChain(uint32_t seed) {
    for (float &a : anchor)
      a = 4 * uniform(seed) - 2;
    hardening = 0.5f + uniform(seed);
  }
  __device__ float value(const float *x) const {
    float e = 0;
    for (int i = 0; i < N; i++)
      e += (i + 1) * (x[i] - anchor[i]) * (x[i] - anchor[i]);
    for (int i = 1; i < N; i++) {
      float d = x[i] - x[i - 1];
      e += hardening * d * d * d * d;
    }
    return e;
  }
  __device__ void gradient(const float *x, float *g) const {
    for (int i = 0; i < N; i++)
      g[i] = 2 * (i + 1) * (x[i] - anchor[i]);
    for (int i = 1; i < N; i++) {
      float d = x[i] - x[i - 1], pull = 4 * hardening * d * d * d;
      g[i] += pull;
      g[i - 1] -= pull;
    }
  }
};

// A ridge-regularized cubic fit under the pseudo-Huber loss.
struct RobustFit IMPLEMENTS(Objective) {
  static constexpr int M = 8;
  float y[M], ridge;
  __device__ explicit RobustFit(uint32_t seed) {
    for (int k = 0; k < M; k++)
      y[k] = 0.3f * k + 2 * uniform(seed);
    ridge = 0.1f + 0.2f * uniform(seed);
  }
  __device__ static float at(int k) { return 2.f * k / (M - 1) - 1; }
  __device__ float residual(const float *x, int k) const {
    float t = at(k);
    return x[0] + t * (x[1] + t * (x[2] + t * x[3])) - y[k];
  }
  __device__ float value(const float *x) const {
    float e = ridge * inner(x, x);
    for (int k = 0; k < M; k++) {
      float r = residual(x, k);
      e += sqrtf(1 + r * r) - 1;
    }
    return e;
  }
  __device__ void gradient(const float *x, float *g) const {
    for (int i = 0; i < N; i++)
      g[i] = 2 * ridge * x[i];
    for (int k = 0; k < M; k++) {
      float r = residual(x, k), w = r * rsqrtf(1 + r * r);
      for (int i = 0; i < N; i++, w *= at(k))
        g[i] += w;
    }
  }
};

struct Backtracking IMPLEMENTS(LineSearch) {
  float shrink;
  __device__ explicit Backtracking(float shrink) : shrink(shrink) {}
  OVER_OBJECTIVE __device__ float search(const Objective &f, const float *x, const float *dir,
                                         float fx, float slope, float *next) const {
    float t = 1;
    for (int tries = 0;; tries++, t *= shrink) {
      for (int i = 0; i < N; i++)
        next[i] = x[i] + t * dir[i];
      float ft = f.value(next);
      if (ft <= fx + 1e-4f * t * slope || tries == 20)
        return ft;
    }
  }
};

struct Parabolic IMPLEMENTS(LineSearch) {
  OVER_OBJECTIVE __device__ float search(const Objective &f, const float *x, const float *dir,
                                         float fx, float slope, float *next) const {
    float t = 1;
    for (int tries = 0;; tries++) {
      for (int i = 0; i < N; i++)
        next[i] = x[i] + t * dir[i];
      float ft = f.value(next);
      if (ft <= fx + 1e-4f * t * slope || tries == 20)
        return ft;
      float vertex = -slope * t * t / (2 * (ft - fx - slope * t));
      t = fminf(fmaxf(vertex, 0.1f * t), 0.5f * t);
    }
  }
};

struct SmallGradient IMPLEMENTS(StopRule) {
  float tolerance;
  __device__ explicit SmallGradient(float tolerance) : tolerance(tolerance) {}
  __device__ bool done(float, const float *g) { return inner(g, g) < tolerance * tolerance; }
};

struct Stalled IMPLEMENTS(StopRule) {
  float tolerance, last = 1e30f;
  int strikes = 0;
  __device__ explicit Stalled(float tolerance) : tolerance(tolerance) {}
  __device__ bool done(float fx, const float *) {
    strikes = last - fx < tolerance * (1 + fabsf(fx)) ? strikes + 1 : 0;
    last = fx;
    return strikes == 2;
  }
};

#ifdef BY_HAND
template <class Objective, class LineSearch, class StopRule>
#endif
__device__ float minimize(const Objective &f, const LineSearch &line, StopRule &stop, int limit) {
  float x[N] = {}, g[N], H[N][N] = {};
  for (int i = 0; i < N; i++)
    H[i][i] = 1;
  float fx = f.value(x);
  f.gradient(x, g);
  for (int it = 0; it < limit && !stop.done(fx, g); it++) {
    float dir[N], next[N], gNext[N], s[N], y[N], Hy[N];
    for (int i = 0; i < N; i++)
      dir[i] = -inner(H[i], g);
    float fNext = line.search(f, x, dir, fx, inner(g, dir), next);
    if (!(fNext < fx))
      break;
    fx = fNext;
    f.gradient(next, gNext);
    for (int i = 0; i < N; i++) {
      s[i] = next[i] - x[i], x[i] = next[i];
      y[i] = gNext[i] - g[i], g[i] = gNext[i];
    }
    float sy = inner(s, y);
    if (sy < 1e-12f)
      continue;
    for (int i = 0; i < N; i++)
      Hy[i] = inner(H[i], y);
    float rho = 1 / sy, c = rho * (1 + rho * inner(y, Hy));
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        H[i][j] += c * s[i] * s[j] - rho * (Hy[i] * s[j] + s[i] * Hy[j]);
  }
  return fx;
}

// The stopping rule is an option of each batch of problems.
#ifdef BY_HAND
template <class Objective, class LineSearch>
#endif
__device__ float solve(const Objective &f, const LineSearch &line, bool byGradient, int limit) {
  SmallGradient flat(5e-3f);
  Stalled stalled(1e-5f);
#ifdef BY_HAND
  return byGradient ? minimize(f, line, flat, limit) : minimize(f, line, stalled, limit);
#else
  StopRule *stop = &stalled;
  if (byGradient)
    stop = &flat;
  return minimize(f, line, *stop, limit);
#endif
}

__global__ void solveAll(float *minima, int limit) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t options = mix(blockIdx.x);
  if (options & 1)
    minima[id] = solve(SpringChain(mix(id)), Parabolic(), options & 2, limit);
  else
    minima[id] = solve(RobustFit(mix(id)), Backtracking(0.5f), options & 2, limit);
}

int main() {
  const int problems = 1 << 21;
  float *minima = deviceArray<float>(problems);
  report("bfgs", minima, problems, [&] { solveAll<<<problems / 128, 128>>>(minima, 50); });
}
