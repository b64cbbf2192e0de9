// SPH density and colour-field gradient over neighbouring cells; each fluid has a smoothing kernel.
// -DBY_HAND: one switch on the kernel's tag picks an instance of the neighbour loop.
#include "bench.h"
#include "vec.h"

constexpr int SIDE = 48, PER_CELL = 8; // cells of unit size, with a fixed number of slots
struct alignas(16) Particle {
  Vec at;
  float mass; // zero in an empty slot
};
__device__ float unit(uint32_t seed) { return (mix(seed) >> 8) / 16777216.f; }

enum Tag { CUBIC, WENDLAND, POLY6 };
struct Smoothing {
  float h, inverse, volume; // the support radius (at most a cell), 1 / h and 1 / h^3
#ifdef BY_HAND
  Tag tag;
  __device__ Smoothing(Tag tag, float h)
      : h(h), inverse(1 / h), volume(1 / (h * h * h)), tag(tag) {}
#else
  __device__ Smoothing(Tag, float h) : h(h), inverse(1 / h), volume(1 / (h * h * h)) {}
  __device__ virtual float weight(float r) const = 0;
  __device__ virtual float slope(float r) const = 0;
#endif
};
struct Cubic : Smoothing {
  __device__ explicit Cubic(float h) : Smoothing(CUBIC, h) {}
  __device__ float weight(float r) const {
    float q = r * inverse, t = 1 - q;
    return 2.5465f * volume * (q < 0.5f ? 1 - 6 * q * q * t : 2 * t * t * t);
  }
  __device__ float slope(float r) const {
    float q = r * inverse, t = 1 - q;
    return 2.5465f * volume * inverse * (q < 0.5f ? q * (18 * q - 12) : -6 * t * t);
  }
};
struct Wendland : Smoothing {
  __device__ explicit Wendland(float h) : Smoothing(WENDLAND, h) {}
  __device__ float weight(float r) const {
    float q = r * inverse, t = 1 - q;
    return 3.3423f * volume * t * t * t * t * (1 + 4 * q);
  }
  __device__ float slope(float r) const {
    float q = r * inverse, t = 1 - q;
    return -66.845f * volume * inverse * q * t * t * t;
  }
};
struct Poly6 : Smoothing {
  __device__ explicit Poly6(float h) : Smoothing(POLY6, h) {}
  __device__ float weight(float r) const {
    float q = r * inverse, t = 1 - q * q;
    return 1.5667f * volume * t * t * t;
  }
  __device__ float slope(float r) const {
    float q = r * inverse, t = 1 - q * q;
    return -9.4f * volume * inverse * q * t * t;
  }
};

template <class Kernel>
__device__ float gather(const Kernel &kernel, const Particle *particles, int i) {
  Particle self = particles[i];
  int cell = i / PER_CELL, cx = cell % SIDE, cy = cell / SIDE % SIDE, cz = cell / (SIDE * SIDE);
  float density = self.mass * kernel.weight(0);
  Vec gradient = {0, 0, 0};
  for (int z = max(cz - 1, 0); z <= min(cz + 1, SIDE - 1); ++z)
    for (int y = max(cy - 1, 0); y <= min(cy + 1, SIDE - 1); ++y) {
      int row = (z * SIDE + y) * SIDE, end = (row + min(cx + 2, SIDE)) * PER_CELL;
      for (int j = (row + max(cx - 1, 0)) * PER_CELL; j < end; ++j) {
        Particle other = particles[j];
        if (j == i || other.mass == 0)
          continue;
        Vec d = self.at - other.at;
        float r2 = dot(d, d);
        if (r2 >= kernel.h * kernel.h)
          continue;
        float r = sqrtf(r2);
        density += other.mass * kernel.weight(r);
        if (r < 1e-4f)
          continue;
        gradient = gradient + d * (other.mass * kernel.slope(r) / r);
      }
    }
  return density + 0.1f * length(gradient);
}

__global__ void smooth(Smoothing *const *kernels, const int *fluid, const Particle *particles,
                       float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Smoothing &kernel = *kernels[fluid[i]];
#ifdef BY_HAND
  switch (kernel.tag) {
  case CUBIC:
    out[i] = gather(static_cast<const Cubic &>(kernel), particles, i);
    break;
  case WENDLAND:
    out[i] = gather(static_cast<const Wendland &>(kernel), particles, i);
    break;
  default:
    out[i] = gather(static_cast<const Poly6 &>(kernel), particles, i);
  }
#else
  out[i] = gather(kernel, particles, i);
#endif
}

__global__ void make_kernels(Smoothing **kernels) {
  kernels[0] = new Cubic(1), kernels[1] = new Wendland(0.95f), kernels[2] = new Poly6(0.9f);
}
__global__ void make_particles(Particle *particles, int *fluid) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, cell = i / PER_CELL;
  Vec at = {cell % SIDE + unit(4 * i), cell / SIDE % SIDE + unit(4 * i + 1),
            cell / (SIDE * SIDE) + unit(4 * i + 2)};
  particles[i] = {at, mix(4 * i + 3) % 10 ? 0.125f : 0};
  fluid[i] = min(int(at.z * 3 / SIDE + 0.001f * at.x), 2); // three tilted layers
}

int main() {
  const int count = SIDE * SIDE * SIDE * PER_CELL;
  auto kernels = deviceArray<Smoothing *>(3);
  Particle *particles = deviceArray<Particle>(count);
  int *fluid = deviceArray<int>(count);
  make_kernels<<<1, 1>>>(kernels);
  make_particles<<<count / 128, 128>>>(particles, fluid);
  float *out = deviceArray<float>(count);
  report("neighbours", out, count,
         [&] { smooth<<<count / 128, 128>>>(kernels, fluid, particles, out); });
}
