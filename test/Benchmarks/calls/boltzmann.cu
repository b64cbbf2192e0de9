// D2Q9 lattice Boltzmann flow past a row of cylinders. Every cell points to a dynamics object; the
// inlet and outlet wrap the bulk dynamics. -DBY_HAND: every cell holds a one-byte tag.
#include "bench.h"

typedef double T;
constexpr int Q = 9, NX = 1024, NY = 768, CELLS = NX * NY;
// Direction i is (i % 3 - 1, i / 3 - 1), so its opposite is 8 - i.
__device__ constexpr int cx(int i) { return i % 3 - 1; }
__device__ constexpr int cy(int i) { return i / 3 - 1; }
__device__ constexpr T weight(int i) { return i == 4 ? 4. / 9 : i % 2 ? 1. / 9 : 1. / 36; }

struct Cell {
  T f[Q];
};
struct Moments {
  T rho, ux, uy;
};
enum Material : unsigned char { BULK, WAKE, WALL, INLET, OUTLET, MATERIALS };
struct Parameters {
  T omega, smagorinsky, inflow, outletDensity;
};

__device__ T equilibrium(int i, Moments const &m) {
  T cu = 3 * (cx(i) * m.ux + cy(i) * m.uy);
  return weight(i) * m.rho * (1 + cu + 0.5 * cu * cu - 1.5 * (m.ux * m.ux + m.uy * m.uy));
}
__device__ Moments fluidMoments(Cell const &cell) {
  T rho = 0, jx = 0, jy = 0;
  for (int i = 0; i < Q; ++i) {
    rho += cell.f[i];
    jx += cx(i) * cell.f[i];
    jy += cy(i) * cell.f[i];
  }
  return {rho, jx / rho, jy / rho};
}
__device__ void relax(Cell &cell, Moments const &m, T omega) {
  for (int i = 0; i < Q; ++i)
    cell.f[i] += omega * (equilibrium(i, m) - cell.f[i]);
}
__device__ T eddyOmega(Cell const &cell, Moments const &m, T omega, T constant) {
  T xx = 0, xy = 0, yy = 0, tau = 1 / omega;
  for (int i = 0; i < Q; ++i) {
    T neq = cell.f[i] - equilibrium(i, m);
    xx += cx(i) * cx(i) * neq;
    xy += cx(i) * cy(i) * neq;
    yy += cy(i) * cy(i) * neq;
  }
  T stress = sqrt(2 * (xx * xx + 2 * xy * xy + yy * yy));
  return 2 / (tau + sqrt(tau * tau + 18 * constant * constant * stress / m.rho));
}
__device__ void reflect(Cell &cell) {
  for (int i = 0; i < Q / 2; ++i) {
    T kept = cell.f[i];
    cell.f[i] = cell.f[Q - 1 - i];
    cell.f[Q - 1 - i] = kept;
  }
}
// Shifts the equilibrium part of a cell and keeps the rest.
__device__ void impose(Cell &cell, Moments const &from, Moments const &to) {
  for (int i = 0; i < Q; ++i)
    cell.f[i] += equilibrium(i, to) - equilibrium(i, from);
}

#ifndef BY_HAND
struct Dynamics {
  __device__ virtual ~Dynamics() {}
  __device__ virtual void collide(Cell &cell) const = 0;
  __device__ virtual Moments moments(Cell const &cell) const { return fluidMoments(cell); }
};
struct BGKDynamics : Dynamics {
  T omega;
  __device__ BGKDynamics(T omega_) : omega(omega_) {}
  __device__ virtual T getOmega(Cell const &, Moments const &) const { return omega; }
  __device__ virtual void collide(Cell &cell) const {
    Moments m = moments(cell);
    relax(cell, m, getOmega(cell, m));
  }
};
struct SmagorinskyDynamics : BGKDynamics {
  T constant;
  __device__ SmagorinskyDynamics(T omega_, T constant_)
      : BGKDynamics(omega_), constant(constant_) {}
  __device__ virtual T getOmega(Cell const &cell, Moments const &m) const {
    return eddyOmega(cell, m, omega, constant);
  }
};
struct BounceBack : Dynamics {
  __device__ virtual void collide(Cell &cell) const { reflect(cell); }
  __device__ virtual Moments moments(Cell const &) const { return {1, 0, 0}; }
};
struct BoundaryDynamics : Dynamics {
  Dynamics *base;
  __device__ BoundaryDynamics(Dynamics *base_) : base(base_) {}
  __device__ virtual void collide(Cell &cell) const {
    impose(cell, base->moments(cell), moments(cell));
    base->collide(cell);
  }
};
struct VelocityInlet : BoundaryDynamics {
  T u;
  __device__ VelocityInlet(Dynamics *base_, T u_) : BoundaryDynamics(base_), u(u_) {}
  __device__ virtual Moments moments(Cell const &cell) const {
    return {fluidMoments(cell).rho, u, 0};
  }
};
struct PressureOutlet : BoundaryDynamics {
  T rho;
  __device__ PressureOutlet(Dynamics *base_, T rho_) : BoundaryDynamics(base_), rho(rho_) {}
  __device__ virtual Moments moments(Cell const &cell) const {
    return {rho, fluidMoments(cell).ux, 0};
  }
};
typedef Dynamics *Site;
__global__ void createDynamics(Site *table, Parameters p) {
  table[BULK] = new BGKDynamics(p.omega);
  table[WAKE] = new SmagorinskyDynamics(p.omega, p.smagorinsky);
  table[WALL] = new BounceBack;
  table[INLET] = new VelocityInlet(table[BULK], p.inflow);
  table[OUTLET] = new PressureOutlet(table[BULK], p.outletDensity);
}
__device__ Moments momentsAt(Site site, Cell const &cell, Parameters const &) {
  return site->moments(cell);
}
__device__ void collideAt(Site site, Cell &cell, Parameters const &) { site->collide(cell); }
#else
typedef Material Site;
__global__ void createDynamics(Site *table, Parameters) {
  for (int m = 0; m < MATERIALS; ++m)
    table[m] = Material(m);
}
__device__ Moments momentsAt(Site site, Cell const &cell, Parameters const &p) {
  switch (site) {
  case WALL:
    return {1, 0, 0};
  case INLET:
    return {fluidMoments(cell).rho, p.inflow, 0};
  case OUTLET:
    return {p.outletDensity, fluidMoments(cell).ux, 0};
  default:
    return fluidMoments(cell);
  }
}
__device__ void collideAt(Site site, Cell &cell, Parameters const &p) {
  if (site == WALL)
    return reflect(cell);
  if (site == INLET || site == OUTLET)
    impose(cell, fluidMoments(cell), momentsAt(site, cell, p));
  Moments m = fluidMoments(cell);
  relax(cell, m, site == WAKE ? eddyOmega(cell, m, p.omega, p.smagorinsky) : p.omega);
}
#endif

__global__ void initialize(Site *sites, Site const *table, T *f, Parameters p) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int dx = x % 128 - 64, dy = y % 96 - 48, r2 = dx * dx + dy * dy;
  Material material = y == 0 || y == NY - 1 || r2 < 200 ? WALL
                      : x == 0                          ? INLET
                      : x == NX - 1                     ? OUTLET
                      : r2 < 1200                       ? WAKE
                                                        : BULK;
  sites[y * NX + x] = table[material];
  Moments m = {1, material == WALL ? 0 : 0.5 * p.inflow, 0};
  for (int i = 0; i < Q; ++i)
    f[i * CELLS + y * NX + x] = equilibrium(i, m);
}
__global__ void streamAndCollide(Site const *sites, T const *from, T *to, Parameters p) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  Cell cell;
  for (int i = 0; i < Q; ++i)
    cell.f[i] =
        from[i * CELLS + min(max(y - cy(i), 0), NY - 1) * NX + min(max(x - cx(i), 0), NX - 1)];
  collideAt(sites[y * NX + x], cell, p);
  for (int i = 0; i < Q; ++i)
    to[i * CELLS + y * NX + x] = cell.f[i];
}
// Writes the squared departure from the initial flow, so undisturbed cells do not swamp the
// checksum.
__global__ void disturbance(Site const *sites, T const *f, T *out, Parameters p) {
  int at = (blockIdx.y * blockDim.y + threadIdx.y) * NX + blockIdx.x * blockDim.x + threadIdx.x;
  Cell cell;
  for (int i = 0; i < Q; ++i)
    cell.f[i] = f[i * CELLS + at];
  Moments m = momentsAt(sites[at], cell, p);
  T du = m.ux - 0.5 * p.inflow;
  out[at] = du * du + m.uy * m.uy + (m.rho - 1) * (m.rho - 1);
}

int main() {
  Parameters const p = {1.6, 0.16, 0.08, 1.0};
  dim3 const block(32, 8), grid(NX / 32, NY / 8);
  Site *table = deviceArray<Site>(MATERIALS), *sites = deviceArray<Site>(CELLS);
  T *start = deviceArray<T>(Q * CELLS), *out = deviceArray<T>(CELLS);
  T *buffers[2] = {deviceArray<T>(Q * CELLS), deviceArray<T>(Q * CELLS)};
  createDynamics<<<1, 1>>>(table, p);
  initialize<<<grid, block>>>(sites, table, start, p);
  report("boltzmann", out, CELLS, [&] {
    T const *current = start;
    for (int step = 0; step < 16; ++step) {
      streamAndCollide<<<grid, block>>>(sites, current, buffers[step % 2], p);
      current = buffers[step % 2];
    }
    disturbance<<<grid, block>>>(sites, current, out, p);
  });
}
