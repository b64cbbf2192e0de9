// Monte Carlo pricing of a book of options. A contract pairs a stochastic model with a payoff.
// -DBY_HAND: both carry a tag, and the path loop is a template on the model.
#include "bench.h"
#include <curand_kernel.h>

#ifdef BY_HAND
#define OVERRIDE
#else
#define OVERRIDE override
#endif

namespace quant {
using Rng = curandStatePhilox4_32_10_t;
constexpr double kRate = 0.03;
struct MarketState {
  double spot, variance;
};
struct PathSummary {
  double last, average, minimum, maximum;
};

class Model {
public:
  enum class Kind { BlackScholes, Heston, Merton };
  __device__ Model(Kind kind, double vol) : kind_(kind), vol_(vol) {}
  __device__ Kind kind() const { return kind_; }
  __device__ MarketState start(double spot) const { return {spot, vol_ * vol_}; }
#ifndef BY_HAND
  __device__ virtual ~Model() {}
  __device__ virtual void evolve(MarketState &s, double dt, Rng &rng) const = 0;
#endif
protected:
  Kind kind_;
  double vol_;
};
class BlackScholes : public Model {
public:
  __device__ explicit BlackScholes(double vol) : Model(Kind::BlackScholes, vol) {}
  __device__ void evolve(MarketState &s, double dt, Rng &rng) const OVERRIDE;
};
class Heston : public Model {
public:
  __device__ Heston(double vol, double kappa, double xi, double rho)
      : Model(Kind::Heston, vol), kappa_(kappa), xi_(xi), rho_(rho) {}
  __device__ void evolve(MarketState &s, double dt, Rng &rng) const OVERRIDE;

private:
  double kappa_, xi_, rho_;
};
class Merton : public Model {
public:
  __device__ Merton(double vol, double intensity, double jump)
      : Model(Kind::Merton, vol), intensity_(intensity), jump_(jump) {}
  __device__ void evolve(MarketState &s, double dt, Rng &rng) const OVERRIDE;

private:
  double intensity_, jump_;
};

__device__ void BlackScholes::evolve(MarketState &s, double dt, Rng &rng) const {
  s.spot *= exp((kRate - 0.5 * s.variance) * dt + vol_ * sqrt(dt) * curand_normal(&rng));
}
// Euler step with full truncation of the variance.
__device__ void Heston::evolve(MarketState &s, double dt, Rng &rng) const {
  const float2 z = curand_normal2(&rng);
  const double v = fmax(s.variance, 0.0), root = sqrt(v * dt);
  const double correlated = rho_ * z.x + sqrt(1 - rho_ * rho_) * z.y;
  s.spot *= exp((kRate - 0.5 * v) * dt + root * z.x);
  s.variance += kappa_ * (vol_ * vol_ - v) * dt + xi_ * root * correlated;
}
__device__ void Merton::evolve(MarketState &s, double dt, Rng &rng) const {
  const double drift = kRate - 0.5 * s.variance - intensity_ * jump_;
  s.spot *= exp(drift * dt + vol_ * sqrt(dt) * curand_normal(&rng));
  if (curand_uniform(&rng) < intensity_ * dt)
    s.spot *= 1 + jump_;
}

class Payoff {
public:
  enum class Kind { Vanilla, Asian, Lookback, KnockOut };
  __device__ Payoff(Kind kind, double strike) : kind_(kind), strike_(strike) {}
#ifdef BY_HAND
  __device__ double operator()(const PathSummary &path) const;
#else
  __device__ virtual ~Payoff() {}
  __device__ virtual double operator()(const PathSummary &path) const = 0;
#endif
protected:
  Kind kind_;
  double strike_;
};
struct VanillaCall : Payoff {
  __device__ explicit VanillaCall(double strike, Kind kind = Kind::Vanilla)
      : Payoff(kind, strike) {}
  __device__ double operator()(const PathSummary &p) const OVERRIDE {
    return fmax(p.last - strike_, 0.0);
  }
};
struct AsianPut : Payoff {
  __device__ explicit AsianPut(double strike) : Payoff(Kind::Asian, strike) {}
  __device__ double operator()(const PathSummary &p) const OVERRIDE {
    return fmax(strike_ - p.average, 0.0);
  }
};
struct LookbackPut : Payoff {
  __device__ explicit LookbackPut(double strike) : Payoff(Kind::Lookback, strike) {}
  __device__ double operator()(const PathSummary &p) const OVERRIDE {
    return fmax(strike_ - p.minimum, 0.0);
  }
};
struct UpAndOutCall : VanillaCall {
  __device__ UpAndOutCall(double strike, double level)
      : VanillaCall(strike, Kind::KnockOut), barrier(level) {}
  __device__ double operator()(const PathSummary &p) const OVERRIDE {
    return p.maximum < barrier ? VanillaCall::operator()(p) : 0.0;
  }
  double barrier;
};
#ifdef BY_HAND
__device__ double Payoff::operator()(const PathSummary &path) const {
  switch (kind_) {
  case Kind::Vanilla:
    return static_cast<const VanillaCall &>(*this)(path);
  case Kind::Asian:
    return static_cast<const AsianPut &>(*this)(path);
  case Kind::Lookback:
    return static_cast<const LookbackPut &>(*this)(path);
  default:
    return static_cast<const UpAndOutCall &>(*this)(path);
  }
}
#endif

struct Contract {
  const Model *model;
  const Payoff *payoff;
  double spot, maturity;
};
template <class M>
__device__ PathSummary simulate(const M &model, const Contract &c, int steps, Rng &rng) {
  MarketState s = model.start(c.spot);
  const double dt = c.maturity / steps;
  double total = 0, lo = s.spot, hi = s.spot;
  for (int i = 0; i < steps; ++i) {
    model.evolve(s, dt, rng);
    total += s.spot;
    lo = fmin(lo, s.spot);
    hi = fmax(hi, s.spot);
  }
  return {s.spot, total / steps, lo, hi};
}

__global__ void makeBook(Contract *book) {
  const int i = threadIdx.x;
  const double vol = 0.15 + 0.01 * (mix(i) % 15), strike = 90 + mix(i + 100) % 21;
  Contract c{nullptr, nullptr, 100.0, 0.5 + 0.25 * (i % 5)};
  switch (i % 3) {
  case 0:
    c.model = new BlackScholes(vol);
    break;
  case 1:
    c.model = new Heston(vol, 2.0, 0.15, -0.6);
    break;
  default:
    c.model = new Merton(vol, 0.8, -0.1);
  }
  switch (i % 4) {
  case 0:
    c.payoff = new VanillaCall(strike);
    break;
  case 1:
    c.payoff = new AsianPut(strike);
    break;
  case 2:
    c.payoff = new LookbackPut(strike);
    break;
  default:
    c.payoff = new UpAndOutCall(strike, 140.0);
  }
  book[i] = c;
}
__global__ void price(const Contract *book, int steps, double *values) {
  const Contract c = book[blockIdx.y];
  const int id = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  Rng rng;
  curand_init(2024, id, 0, &rng);
  PathSummary path;
#ifdef BY_HAND
  switch (c.model->kind()) {
  case Model::Kind::BlackScholes:
    path = simulate(*static_cast<const BlackScholes *>(c.model), c, steps, rng);
    break;
  case Model::Kind::Heston:
    path = simulate(*static_cast<const Heston *>(c.model), c, steps, rng);
    break;
  default:
    path = simulate(*static_cast<const Merton *>(c.model), c, steps, rng);
  }
#else
  path = simulate(*c.model, c, steps, rng);
#endif
  values[id] = exp(-kRate * c.maturity) * (*c.payoff)(path);
}
} // namespace quant

int main() {
  const int contracts = 48, paths = 16384, steps = 96;
  auto *book = deviceArray<quant::Contract>(contracts);
  quant::makeBook<<<1, contracts>>>(book);
  double *values = deviceArray<double>(contracts * paths);
  report("options", values, contracts * paths,
         [&] { quant::price<<<dim3(paths / 128, contracts), 128>>>(book, steps, values); });
}
