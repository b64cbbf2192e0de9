// Tracks a bunch around a FODO ring, one particle per thread, element by element.
// -DBY_HAND: each element carries its kind, and the tracking loop switches on it.
#include "bench.h"

struct Particle {
  float x, px, y, py, z, delta;
  bool lost;
};

enum class Kind { Drift, Quadrupole, Sextupole, Cavity, Aperture };

#ifdef BY_HAND
#define OVERRIDE
#else
#define OVERRIDE override
#endif

class Element {
public:
#ifdef BY_HAND
  __device__ Element(Kind kind, float length) : kind(kind), length_(length) {}
  const Kind kind;
#else
  __device__ Element(Kind, float length) : length_(length) {}
  __device__ virtual ~Element() {}
  __device__ virtual void track(Particle &p) const = 0;
#endif
  __device__ float length() const { return length_; }

protected:
  __device__ static void advance(Particle &p, float ds) {
    const float slip = 0.02f;
    float step = ds / (1 + p.delta);
    p.x += step * p.px;
    p.y += step * p.py;
    p.z -= ds * (slip * p.delta + 0.5f * (p.px * p.px + p.py * p.py));
  }
  float length_;
};

class Drift : public Element {
public:
  __device__ explicit Drift(float length) : Element(Kind::Drift, length) {}
  __device__ void track(Particle &p) const OVERRIDE { advance(p, length_); }
};

class Quadrupole : public Element {
public:
  __device__ Quadrupole(float length, float k1, int slices)
      : Element(Kind::Quadrupole, length), k1_(k1), slices_(slices) {}
  __device__ void track(Particle &p) const OVERRIDE {
    float ds = length_ / slices_;
    for (int i = 0; i < slices_; ++i) {
      advance(p, ds / 2);
      p.px -= k1_ * ds * p.x;
      p.py += k1_ * ds * p.y;
      advance(p, ds / 2);
    }
  }

private:
  float k1_;
  int slices_;
};

class Sextupole : public Element {
public:
  __device__ explicit Sextupole(float k2l) : Element(Kind::Sextupole, 0), k2l_(k2l) {}
  __device__ void track(Particle &p) const OVERRIDE {
    p.px -= 0.5f * k2l_ * (p.x * p.x - p.y * p.y);
    p.py += k2l_ * p.x * p.y;
  }

private:
  float k2l_;
};

class Cavity : public Element {
public:
  __device__ Cavity(float voltage, float wavenumber)
      : Element(Kind::Cavity, 0), voltage_(voltage), wavenumber_(wavenumber) {}
  __device__ void track(Particle &p) const OVERRIDE {
    p.delta += voltage_ * sinf(wavenumber_ * p.z);
  }

private:
  float voltage_, wavenumber_;
};

class Aperture : public Element {
public:
  __device__ Aperture(float a, float b)
      : Element(Kind::Aperture, 0), invA2_(1 / (a * a)), invB2_(1 / (b * b)) {}
  __device__ void track(Particle &p) const OVERRIDE {
    if (p.x * p.x * invA2_ + p.y * p.y * invB2_ > 1)
      p.lost = true;
  }

private:
  float invA2_, invB2_;
};

__device__ inline void pass(const Element *e, Particle &p) {
#ifdef BY_HAND
  switch (e->kind) {
  case Kind::Drift:
    return static_cast<const Drift *>(e)->track(p);
  case Kind::Quadrupole:
    return static_cast<const Quadrupole *>(e)->track(p);
  case Kind::Sextupole:
    return static_cast<const Sextupole *>(e)->track(p);
  case Kind::Cavity:
    return static_cast<const Cavity *>(e)->track(p);
  case Kind::Aperture:
    return static_cast<const Aperture *>(e)->track(p);
  }
#else
  e->track(p);
#endif
}

constexpr int kPerHalfCell = 5;

__global__ void buildRing(Element **ring, int halfCells) {
  for (int h = 0; h < halfCells; ++h) {
    float sign = h % 2 ? -1.f : 1.f;
    *ring++ = new Quadrupole(0.4f, 1.2f * sign, 2);
    *ring++ = new Drift(0.3f);
    *ring++ = new Sextupole(0.1f * sign);
    *ring++ = new Drift(2.0f);
    if (h % 16 == 7)
      *ring++ = new Cavity(4e-4f, 10.f);
    else
      *ring++ = new Aperture(6e-3f, 5e-3f);
  }
}

__device__ float spread(uint32_t id, int axis) { return (mix(id * 6 + axis) >> 8) / 8388608.f - 1; }

__global__ void trackBunch(const Element *const *ring, int elements, int turns, float *out) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  Particle p{4e-3f * spread(id, 0),
             4e-4f * spread(id, 1),
             1.5e-3f * spread(id, 2),
             4e-4f * spread(id, 3),
             2e-2f * spread(id, 4),
             1e-3f * spread(id, 5),
             false};
  float travelled = 0;
  for (int turn = 0; turn < turns && !p.lost; ++turn)
    for (int i = 0; i < elements && !p.lost; ++i) {
      pass(ring[i], p);
      travelled += ring[i]->length();
    }
  out[id] = 1e-3f * travelled + 1e3f * hypotf(p.x, p.y) + 1e2f * fabsf(p.z);
}

int main() {
  const int particles = 1 << 18, halfCells = 32, turns = 8;
  Element **ring = deviceArray<Element *>(halfCells * kPerHalfCell);
  buildRing<<<1, 1>>>(ring, halfCells);
  float *out = deviceArray<float>(particles);
  report("beamline", out, particles,
         [&] { trackBunch<<<particles / 256, 256>>>(ring, halfCells * kPerHalfCell, turns, out); });
}
