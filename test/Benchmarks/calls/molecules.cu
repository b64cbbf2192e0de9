/* Short-range forces in a four-species periodic crystal. The potential for each pair of atoms is
 * looked up in a species-by-species table of objects.
 * -DBY_HAND: the table holds plain parameter records, and the force loop switches on their style.
 */
#include "bench.h"
#include "vec.h"

#define NTYPES 4
#define NSIDE 88
#define NATOMS (NSIDE * NSIDE * NSIDE)
#define MAXNEIGH 80
#define SPACING 1.1f

/* Every form returns the energy and sets fpair = -(dU/dr) / r. */
static __device__ float lj_form(float eps, float sigma, float rsq, float *fpair) {
  float s2 = sigma * sigma / rsq, s6 = s2 * s2 * s2;
  *fpair = 24.f * eps * s6 * (2.f * s6 - 1.f) / rsq;
  return 4.f * eps * s6 * (s6 - 1.f);
}
static __device__ float morse_form(float d0, float alpha, float r0, float rsq, float *fpair) {
  float r = sqrtf(rsq), e = expf(-alpha * (r - r0));
  *fpair = 2.f * alpha * d0 * e * (e - 1.f) / r;
  return d0 * e * (e - 2.f);
}
static __device__ float buck_form(float a, float b, float c, float rsq, float *fpair) {
  float r = sqrtf(rsq), rep = a * expf(-b * r), disp = c / (rsq * rsq * rsq);
  *fpair = (b * r * rep - 6.f * disp) / rsq;
  return rep - disp;
}
static __device__ float yukawa_form(float qq, float kappa, float rsq, float *fpair) {
  float r = sqrtf(rsq), u = qq * expf(-kappa * r) / r;
  *fpair = u * (kappa * r + 1.f) / rsq;
  return u;
}

#ifdef BY_HAND
enum pair_style { LJ, MORSE, BUCK, YUKAWA };
struct Pair {
  pair_style style;
  float cutsq, a, b, c;
  __device__ float cutoff_sq() { return cutsq; }
  __device__ float compute(float rsq, float *fpair) {
    switch (style) {
    case LJ:
      return lj_form(a, b, rsq, fpair);
    case MORSE:
      return morse_form(a, b, c, rsq, fpair);
    case BUCK:
      return buck_form(a, b, c, rsq, fpair);
    default:
      return yukawa_form(a, b, rsq, fpair);
    }
  }
};
#else
struct Pair {
  float cutsq;
  __device__ Pair(float rcsq) : cutsq(rcsq) {}
  __device__ virtual ~Pair() {}
  __device__ virtual float cutoff_sq() { return cutsq; }
  __device__ virtual float compute(float rsq, float *fpair) = 0;
};
struct PairLJ : Pair {
  float eps, sigma;
  __device__ PairLJ(float rcsq, float e, float s) : Pair(rcsq), eps(e), sigma(s) {}
  __device__ float compute(float rsq, float *f) { return lj_form(eps, sigma, rsq, f); }
};
struct PairMorse : Pair {
  float d0, alpha, r0;
  __device__ PairMorse(float rcsq, float d, float a, float r)
      : Pair(rcsq), d0(d), alpha(a), r0(r) {}
  __device__ float compute(float rsq, float *f) { return morse_form(d0, alpha, r0, rsq, f); }
};
struct PairBuck : Pair {
  float a, b, c;
  __device__ PairBuck(float rcsq, float a_, float b_, float c_) : Pair(rcsq), a(a_), b(b_), c(c_) {}
  __device__ float compute(float rsq, float *f) { return buck_form(a, b, c, rsq, f); }
};
struct PairYukawa : Pair {
  float qq, kappa;
  __device__ PairYukawa(float rcsq, float q, float k) : Pair(rcsq), qq(q), kappa(k) {}
  __device__ float compute(float rsq, float *f) { return yukawa_form(qq, kappa, rsq, f); }
};
#endif

struct ForceField {
  Pair *table[NTYPES][NTYPES];
};
struct __align__(16) Atom {
  Vec pos;
  int type;
};

#ifdef BY_HAND
#define NEW_PAIR(cls, style, ...)                                                                  \
  new Pair { style, __VA_ARGS__ }
#else
#define NEW_PAIR(cls, style, ...) new cls(__VA_ARGS__)
#endif

__global__ void setup_pairs(ForceField *ff) {
  for (int i = 0; i < NTYPES; i++)
    for (int j = i; j < NTYPES; j++) {
      float k = 1.f + 0.125f * (i + j);
      Pair *p;
      if (i == 3)
        p = NEW_PAIR(PairYukawa, YUKAWA, 7.5f, k, 1.8f);
      else if (j == 3)
        p = NEW_PAIR(PairBuck, BUCK, 6.75f, 60.f * k, 4.5f, 1.5f);
      else if (i == j)
        p = NEW_PAIR(PairMorse, MORSE, 6.75f, 0.5f * k, 2.5f, 1.15f);
      else
        p = NEW_PAIR(PairLJ, LJ, 6.25f, 0.6f * k, 0.95f);
      ff->table[i][j] = ff->table[j][i] = p;
    }
}

static __device__ float jitter(uint32_t seed) { return (int(mix(seed) % 129) - 64) / 1024.f; }
static __device__ int wrap(int c) { return (c + NSIDE) % NSIDE; }

/* Exactly MAXNEIGH lattice sites lie within sqrt(6) spacings of any site. */
__global__ void setup_atoms(Atom *atoms, int *neigh) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= NATOMS)
    return;
  int x = i % NSIDE, y = i / NSIDE % NSIDE, z = i / (NSIDE * NSIDE), n = 0;
  atoms[i].pos = Vec{x + jitter(3 * i), y + jitter(3 * i + 1), z + jitter(3 * i + 2)} * SPACING;
  atoms[i].type = mix(~i) % NTYPES;
  for (int dz = -2; dz <= 2; dz++)
    for (int dy = -2; dy <= 2; dy++)
      for (int dx = -2; dx <= 2; dx++) {
        int d = dx * dx + dy * dy + dz * dz;
        if (d > 0 && d <= 6)
          neigh[n++ * NATOMS + i] = (wrap(z + dz) * NSIDE + wrap(y + dy)) * NSIDE + wrap(x + dx);
      }
}

static __device__ float min_image(float d) {
  const float box = NSIDE * SPACING;
  return d - box * rintf(d * (1.f / box));
}

__global__ void pair_forces(ForceField *ff, Atom *atoms, int *neigh, int nneigh, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= NATOMS)
    return;
  Atom me = atoms[i];
  Vec force = {0, 0, 0};
  float energy = 0;
  for (int n = 0; n < nneigh; n++) {
    Atom other = atoms[neigh[n * NATOMS + i]];
    Vec d = me.pos - other.pos;
    d = {min_image(d.x), min_image(d.y), min_image(d.z)};
    float rsq = dot(d, d), fpair;
    Pair *pair = ff->table[me.type][other.type];
    if (rsq >= pair->cutoff_sq())
      continue;
    energy += 0.5f * pair->compute(rsq, &fpair);
    force = force + d * fpair;
  }
  out[i] = length(force);
  out[NATOMS + i] = -energy;
}

int main() {
  ForceField *ff = deviceArray<ForceField>(1);
  Atom *atoms = deviceArray<Atom>(NATOMS);
  int *neigh = deviceArray<int>((size_t)MAXNEIGH * NATOMS);
  float *out = deviceArray<float>(2 * NATOMS);
  int blocks = (NATOMS + 255) / 256;
  setup_pairs<<<1, 1>>>(ff);
  setup_atoms<<<blocks, 256>>>(atoms, neigh);
  report("molecules", out, 2 * NATOMS,
         [&] { pair_forces<<<blocks, 256>>>(ff, atoms, neigh, MAXNEIGH, out); });
  return 0;
}
