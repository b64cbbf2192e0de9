/* One finite-volume step of the 2-D Euler equations with HLL fluxes, on a periodic grid of several
 * materials. Each cell looks its equation of state up in a table of objects.
 * -DBY_HAND: the base class dispatches on a model number. */
#include "bench.h"

typedef double Real;
enum EosModel { IDEAL_GAS, STIFFENED_GAS, JWL_PRODUCTS, TABULATED };

struct Eos {
#ifdef BY_HAND
  EosModel model;
  __device__ explicit Eos(EosModel m) : model(m) {}
  __device__ Real Pressure(Real rho, Real e) const;
  __device__ Real SoundSpeed(Real rho, Real e, Real p) const;
#else
  __device__ explicit Eos(EosModel) {}
  __device__ virtual Real Pressure(Real rho, Real e) const = 0;
  __device__ virtual Real SoundSpeed(Real rho, Real e, Real p) const = 0;
#endif
};

struct IdealGas : Eos {
  Real gamma;
  __device__ explicit IdealGas(Real g) : Eos(IDEAL_GAS), gamma(g) {}
  __device__ Real Pressure(Real rho, Real e) const { return (gamma - 1) * rho * e; }
  __device__ Real SoundSpeed(Real rho, Real, Real p) const { return sqrt(gamma * p / rho); }
};

struct StiffenedGas : Eos {
  Real gamma, pInf;
  __device__ StiffenedGas(Real g, Real p) : Eos(STIFFENED_GAS), gamma(g), pInf(p) {}
  __device__ Real Pressure(Real rho, Real e) const { return (gamma - 1) * rho * e - gamma * pInf; }
  __device__ Real SoundSpeed(Real rho, Real, Real p) const {
    return sqrt(gamma * (p + pInf) / rho);
  }
};

struct Jwl : Eos {
  Real A, B, R1 = 4.2, R2 = 1.1, omega = 0.3, rho0 = 1.6;
  __device__ Jwl(Real a, Real b) : Eos(JWL_PRODUCTS), A(a), B(b) {}
  __device__ Real Pressure(Real rho, Real e) const {
    Real v = rho0 / rho;
    return A * (1 - omega / (R1 * v)) * exp(-R1 * v) + B * (1 - omega / (R2 * v)) * exp(-R2 * v) +
           omega * rho * e;
  }
  __device__ Real SoundSpeed(Real rho, Real e, Real p) const {
    Real v = rho0 / rho;
    Real dpdv = A * exp(-R1 * v) * (omega / (R1 * v * v) + omega / v - R1) +
                B * exp(-R2 * v) * (omega / (R2 * v * v) + omega / v - R2);
    return sqrt(omega * (e + p / rho) - dpdv * v / rho);
  }
};

struct Tabulated : Eos {
  const Real *table;
  int n;
  Real perRho, perE;
  __device__ Tabulated(const Real *t, int n_, Real dRho, Real dE)
      : Eos(TABULATED), table(t), n(n_), perRho(1 / dRho), perE(1 / dE) {}
  __device__ Real Pressure(Real rho, Real e) const {
    Real a = rho * perRho, b = e * perE;
    int i = min(max(int(a), 0), n - 2), j = min(max(int(b), 0), n - 2);
    const Real *t = table + i * n + j;
    a -= i;
    b -= j;
    return (1 - a) * ((1 - b) * t[0] + b * t[1]) + a * ((1 - b) * t[n] + b * t[n + 1]);
  }
  __device__ Real SoundSpeed(Real rho, Real e, Real p) const {
    const Real h = 1e-3; /* a step along the isentrope */
    return sqrt((Pressure(rho + h, e + h * p / (rho * rho)) - p) / h);
  }
};

#ifdef BY_HAND
#define DISPATCH(call)                                                                             \
  switch (model) {                                                                                 \
  case IDEAL_GAS:                                                                                  \
    return static_cast<const IdealGas *>(this)->call;                                              \
  case STIFFENED_GAS:                                                                              \
    return static_cast<const StiffenedGas *>(this)->call;                                          \
  case JWL_PRODUCTS:                                                                               \
    return static_cast<const Jwl *>(this)->call;                                                   \
  default:                                                                                         \
    return static_cast<const Tabulated *>(this)->call;                                             \
  }
__device__ Real Eos::Pressure(Real rho, Real e) const {
    DISPATCH(Pressure(rho, e))} __device__ Real Eos::SoundSpeed(Real rho, Real e, Real p) const {
  DISPATCH(SoundSpeed(rho, e, p))
}
#endif

struct Cons {
  Real q[4];
}; /* density, two momenta, total energy */
struct State {
  Cons u;
  Real p, c;
};
const int NUM_MATERIALS = 6, TABLE_SIDE = 32;

__global__ void MakeMaterials(Eos **eos, Real *table) {
  for (int i = 0; i < TABLE_SIDE; i++)
    for (int j = 0; j < TABLE_SIDE; j++) {
      Real rho = 0.1 * i, e = 0.2 * j;
      table[i * TABLE_SIDE + j] = 0.5 * rho * e / (1 - 0.1 * rho);
    }
  eos[0] = new IdealGas(1.4);
  eos[1] = new IdealGas(5.0 / 3);
  eos[2] = new StiffenedGas(4.4, 0.6);
  eos[3] = new StiffenedGas(2.8, 0.3);
  eos[4] = new Jwl(3.7, 0.04);
  eos[5] = new Tabulated(table, TABLE_SIDE, 0.1, 0.2);
}

__global__ void Initialize(Cons *U, int *material, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  Real rho = 1.2 + 0.3 * sin(0.05 * i) * cos(0.03 * j), e = 2.5 + 0.5 * cos(0.02 * (i + j));
  Real u = 0.4 * sin(0.04 * j), v = 0.3 * cos(0.06 * i);
  U[j * n + i] = {{rho, rho * u, rho * v, rho * (e + 0.5 * (u * u + v * v))}};
  material[j * n + i] = mix((i + j / 3) / 150 * 64 + j / 110) % NUM_MATERIALS;
}

__device__ State Recover(const Cons &u, const Eos *eos) {
  Real rho = u.q[0], inv = 1 / rho;
  Real e = (u.q[3] - 0.5 * inv * (u.q[1] * u.q[1] + u.q[2] * u.q[2])) * inv;
  Real p = eos->Pressure(rho, e);
  return {u, p, eos->SoundSpeed(rho, e, p)};
}

template <int DIR> __device__ void AddFlux(const State &L, const State &R, Real scale, Cons &sum) {
  Real vL = L.u.q[DIR] / L.u.q[0], vR = R.u.q[DIR] / R.u.q[0];
  Real sL = fmin(0.0, fmin(vL - L.c, vR - R.c)), sR = fmax(0.0, fmax(vL + L.c, vR + R.c));
  scale /= sR - sL;
  for (int k = 0; k < 4; k++) {
    Real fL = L.u.q[k] * vL, fR = R.u.q[k] * vR;
    if (k == DIR) {
      fL += L.p;
      fR += R.p;
    }
    if (k == 3) {
      fL += L.p * vL;
      fR += R.p * vR;
    }
    sum.q[k] += scale * (sR * fL - sL * fR + sL * sR * (R.u.q[k] - L.u.q[k]));
  }
}

__global__ void Step(const Cons *U, const int *material, Eos *const *eos, int n, Real dtdx,
                     Real *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  auto cell = [&](int di, int dj) {
    int at = ((j + dj) & (n - 1)) * n + ((i + di) & (n - 1));
    return Recover(U[at], eos[material[at]]);
  };
  State here = cell(0, 0);
  Cons next = here.u;
  AddFlux<1>(cell(-1, 0), here, dtdx, next);
  AddFlux<1>(here, cell(1, 0), -dtdx, next);
  AddFlux<2>(cell(0, -1), here, dtdx, next);
  AddFlux<2>(here, cell(0, 1), -dtdx, next);
  State after = Recover(next, eos[material[j * n + i]]);
  out[j * n + i] = after.p + after.c;
}

int main() {
  const int n = 4096; /* a power of two */
  const size_t cells = size_t(n) * n;
  Eos **eos = deviceArray<Eos *>(NUM_MATERIALS);
  Cons *U = deviceArray<Cons>(cells);
  int *material = deviceArray<int>(cells);
  Real *out = deviceArray<Real>(cells);
  dim3 block(32, 4), grid(n / 32, n / 4);
  MakeMaterials<<<1, 1>>>(eos, deviceArray<Real>(TABLE_SIDE * TABLE_SIDE));
  Initialize<<<grid, block>>>(U, material, n);
  report("hydro", out, cells, [&] { Step<<<grid, block>>>(U, material, eos, n, 0.02, out); });
  return 0;
}
