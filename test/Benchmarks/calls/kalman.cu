// An extended Kalman filter per thread, on the state (x, y, vx, vy). Motion and sensor models fill
// small row-major matrices through pointers. -DBY_HAND: the models have tags, and visit() switches.
#include "bench.h"

constexpr int NX = 4, MAX_Z = 2; // sizes of the state and of the largest measurement

#ifdef BY_HAND
struct MotionModel {
  int tag;
};
struct SensorModel {
  int tag;
};
template <class T, class... Args> __device__ T *make(Args... args) {
  T *model = new T(args...);
  model->tag = T::TAG;
  return model;
}
#else
struct MotionModel {
  __device__ virtual void jacobian(const float *x, float dt, float *F) const = 0;
  __device__ virtual void propagate(float *x, float dt) const = 0;
  __device__ virtual void process_noise(float dt, float *q) const = 0; // the diagonal
};
struct SensorModel {
  __device__ virtual int size() const = 0;
  __device__ virtual void observe(const float *x, float *z) const = 0;
  __device__ virtual void linearize(const float *x, float *H, float *variance) const = 0;
};
template <class T, class... Args> __device__ T *make(Args... args) { return new T(args...); }
#endif

__device__ inline void set_row(float *M, int row, float a, float b, float c, float d) {
  M[row * NX] = a, M[row * NX + 1] = b, M[row * NX + 2] = c, M[row * NX + 3] = d;
}

struct Turning : MotionModel {
  static constexpr int TAG = 0;
  float rate;
  __device__ explicit Turning(float rate) : rate(rate) {}
  __device__ void jacobian(const float *, float dt, float *F) const {
    float s, c;
    sincosf(rate * dt, &s, &c);
    set_row(F, 0, 1, 0, dt, 0), set_row(F, 1, 0, 1, 0, dt);
    set_row(F, 2, 0, 0, c, -s), set_row(F, 3, 0, 0, s, c);
  }
  __device__ void propagate(float *x, float dt) const {
    float s, c, vx = x[2], vy = x[3];
    sincosf(rate * dt, &s, &c);
    set_row(x, 0, x[0] + dt * vx, x[1] + dt * vy, c * vx - s * vy, s * vx + c * vy);
  }
  __device__ void process_noise(float dt, float *q) const {
    set_row(q, 0, 0.01f * dt, 0.01f * dt, 0.2f * dt, 0.2f * dt);
  }
};

struct Coasting : MotionModel { // quadratic drag
  static constexpr int TAG = 1;
  float drag;
  __device__ explicit Coasting(float drag) : drag(drag) {}
  __device__ void jacobian(const float *x, float dt, float *F) const {
    float v = sqrtf(x[2] * x[2] + x[3] * x[3] + 1e-2f), a = 1 - drag * dt * v, b = drag * dt / v;
    set_row(F, 0, 1, 0, dt, 0), set_row(F, 1, 0, 1, 0, dt);
    set_row(F, 2, 0, 0, a - b * x[2] * x[2], -b * x[2] * x[3]);
    set_row(F, 3, 0, 0, -b * x[2] * x[3], a - b * x[3] * x[3]);
  }
  __device__ void propagate(float *x, float dt) const {
    float a = 1 - drag * dt * sqrtf(x[2] * x[2] + x[3] * x[3] + 1e-2f);
    set_row(x, 0, x[0] + dt * x[2], x[1] + dt * x[3], a * x[2], a * x[3]);
  }
  __device__ void process_noise(float dt, float *q) const {
    set_row(q, 0, 0.01f * dt, 0.01f * dt, 0.05f * dt, 0.05f * dt);
  }
};

struct Gps : SensorModel {
  static constexpr int TAG = 0;
  float sigma;
  __device__ explicit Gps(float sigma) : sigma(sigma) {}
  __device__ int size() const { return 2; }
  __device__ void observe(const float *x, float *z) const { z[0] = x[0], z[1] = x[1]; }
  __device__ void linearize(const float *, float *H, float *variance) const {
    set_row(H, 0, 1, 0, 0, 0), set_row(H, 1, 0, 1, 0, 0);
    variance[0] = variance[1] = sigma * sigma;
  }
};

struct Radar : SensorModel { // range and bearing; targets stay east of it, so no angle wraps
  static constexpr int TAG = 1;
  float px, py;
  __device__ Radar(float px, float py) : px(px), py(py) {}
  __device__ int size() const { return 2; }
  __device__ void observe(const float *x, float *z) const {
    float dx = x[0] - px, dy = x[1] - py;
    z[0] = sqrtf(dx * dx + dy * dy), z[1] = atan2f(dy, dx);
  }
  __device__ void linearize(const float *x, float *H, float *variance) const {
    float dx = x[0] - px, dy = x[1] - py, k = rsqrtf(dx * dx + dy * dy);
    set_row(H, 0, dx * k, dy * k, 0, 0), set_row(H, 1, -dy * k * k, dx * k * k, 0, 0);
    variance[0] = 0.25f, variance[1] = 1e-4f;
  }
};

struct Beacon : SensorModel { // range only
  static constexpr int TAG = 2;
  float px, py;
  __device__ Beacon(float px, float py) : px(px), py(py) {}
  __device__ int size() const { return 1; }
  __device__ void observe(const float *x, float *z) const { z[0] = hypotf(x[0] - px, x[1] - py); }
  __device__ void linearize(const float *x, float *H, float *variance) const {
    float dx = x[0] - px, dy = x[1] - py, k = rsqrtf(dx * dx + dy * dy);
    set_row(H, 0, dx * k, dy * k, 0, 0);
    variance[0] = 0.1f;
  }
};

template <class F> __device__ void visit(const MotionModel &m, F f) {
#ifdef BY_HAND
  m.tag == Turning::TAG ? f(static_cast<const Turning &>(m)) : f(static_cast<const Coasting &>(m));
#else
  f(m);
#endif
}
template <class F> __device__ void visit(const SensorModel &s, F f) {
#ifdef BY_HAND
  switch (s.tag) {
  case Gps::TAG:
    return f(static_cast<const Gps &>(s));
  case Radar::TAG:
    return f(static_cast<const Radar &>(s));
  default:
    return f(static_cast<const Beacon &>(s));
  }
#else
  f(s);
#endif
}

__device__ float jitter(uint32_t &rng) { return ((rng = mix(rng + 1)) >> 8) / 8388608.f - 1; }

__global__ void make_models(MotionModel **motions, SensorModel **sensors) {
  motions[0] = make<Turning>(0.3f), motions[1] = make<Coasting>(0.02f);
  motions[2] = make<Turning>(-0.1f), motions[3] = make<Coasting>(0.05f);
  sensors[0] = make<Gps>(1.5f), sensors[1] = make<Radar>(-150.f, 20.f);
  sensors[2] = make<Beacon>(30.f, 140.f);
}

__global__ void run_filters(MotionModel *const *motions, int n_motions, SensorModel *const *sensors,
                            int n_sensors, int steps, float dt, float *out) {
  int track = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t rng = mix(track);
  const MotionModel &motion = *motions[mix(track / 100) % n_motions];
  float truth[NX], x[NX], P[NX][NX] = {};
  for (int i = 0; i < NX; ++i) {
    truth[i] = (i < 2 ? 30 : 5) * jitter(rng);
    x[i] = truth[i] + 2 * jitter(rng);
    P[i][i] = 4;
  }
  for (int step = 0; step < steps; ++step) {
    float F[NX * NX], q[NX], FP[NX][NX] = {};
    visit(motion, [&](const auto &m) {
      m.jacobian(x, dt, F), m.process_noise(dt, q);
      m.propagate(x, dt), m.propagate(truth, dt);
    });
    for (int i = 0; i < NX; ++i)
      for (int j = 0; j < NX; ++j)
        for (int k = 0; k < NX; ++k)
          FP[i][j] += F[i * NX + k] * P[k][j];
    for (int i = 0; i < NX; ++i)
      for (int j = 0; j <= i; ++j) {
        float sum = i == j ? q[i] : 0;
        for (int k = 0; k < NX; ++k)
          sum += FP[i][k] * F[j * NX + k];
        P[i][j] = P[j][i] = sum;
      }

    // The noise is uncorrelated, so the rows of a measurement are applied one at a time.
    float z[MAX_Z], expected[MAX_Z], H[MAX_Z * NX], variance[MAX_Z], shift[NX] = {};
    int rows = 0;
    visit(*sensors[step % n_sensors], [&](const auto &s) {
      rows = s.size();
      s.observe(truth, z), s.observe(x, expected), s.linearize(x, H, variance);
    });
    for (int r = 0; r < MAX_Z && r < rows; ++r) {
      float PH[NX] = {}, S = variance[r], innovation = z[r] + sqrtf(S) * jitter(rng) - expected[r];
      for (int i = 0; i < NX; ++i) {
        for (int j = 0; j < NX; ++j)
          PH[i] += P[i][j] * H[r * NX + j];
        S += H[r * NX + i] * PH[i];
        innovation -= H[r * NX + i] * shift[i];
      }
      for (int i = 0; i < NX; ++i) {
        shift[i] += PH[i] / S * innovation;
        for (int j = 0; j < NX; ++j)
          P[i][j] -= PH[i] / S * PH[j];
      }
    }
    for (int i = 0; i < NX; ++i)
      x[i] += shift[i];
  }
  out[track] = hypotf(x[0] - truth[0], x[1] - truth[1]) + P[0][0] + P[1][1];
}

int main() {
  const int tracks = 1 << 19;
  auto motions = deviceArray<MotionModel *>(4);
  auto sensors = deviceArray<SensorModel *>(3);
  make_models<<<1, 1>>>(motions, sensors);
  float *out = deviceArray<float>(tracks);
  report("kalman", out, tracks,
         [&] { run_filters<<<tracks / 128, 128>>>(motions, 4, sensors, 3, 60, 0.1f, out); });
}
