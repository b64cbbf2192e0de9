// Integrates a synthetic gas-phase mechanism in one well-stirred cell per thread. Every reaction
// owns a rate object; third-body and falloff rates wrap other rates, to any depth.
// -DBY_HAND: rates have a type tag, and one recursive function switches on it.
#include "bench.h"

constexpr int nSpecies = 12;

struct GasState {
  float T, logT, invT;
  float conc[nSpecies];
};

enum class RateType { arrhenius, thirdBody, falloff };

class Rate {
public:
#ifdef BY_HAND
  __device__ explicit Rate(RateType type) : m_type(type) {}
  __device__ float eval(const GasState &gas) const;

private:
  __device__ float evalWrapper(const GasState &gas) const;
  RateType m_type;
#else
  __device__ explicit Rate(RateType) {}
  __device__ virtual ~Rate() {}
  __device__ virtual float eval(const GasState &gas) const = 0;
#endif
};

//! k = A T^b exp(-Ta / T), with T in thousands of kelvin
class ArrheniusRate : public Rate {
public:
  __device__ ArrheniusRate(float A, float b, float Ta)
      : Rate(RateType::arrhenius), m_A(A), m_b(b), m_Ta(Ta) {}

  __device__ float eval(const GasState &gas) const {
    return m_A * expf(m_b * gas.logT - m_Ta * gas.invT);
  }

private:
  float m_A, m_b, m_Ta;
};

//! Another rate, times the efficiency-weighted concentration of colliders
class ThirdBodyRate : public Rate {
public:
  __device__ ThirdBodyRate(const Rate *base, uint32_t seed)
      : Rate(RateType::thirdBody), m_base(base) {
    for (int k = 0; k < nSpecies; k++) {
      m_efficiency[k] = 0.5f + mix(seed + k) % 16 / 10.f;
    }
  }

  __device__ float eval(const GasState &gas) const {
    float M = 0;
    for (int k = 0; k < nSpecies; k++) {
      M += m_efficiency[k] * gas.conc[k];
    }
    return M * m_base->eval(gas);
  }

private:
  const Rate *m_base;
  float m_efficiency[nSpecies];
};

//! Troe's blend of a low-pressure and a high-pressure limit
class FalloffRate : public Rate {
public:
  __device__ FalloffRate(const Rate *low, const Rate *high, float Fcent)
      : Rate(RateType::falloff), m_low(low), m_high(high), m_logFcent(log10f(Fcent)) {}

  __device__ float eval(const GasState &gas) const {
    float kInf = m_high->eval(gas);
    float Pr = m_low->eval(gas) / kInf;
    float x = log10f(Pr) - 0.4f - 0.67f * m_logFcent;
    float f = x / (0.75f - 1.27f * m_logFcent - 0.14f * x);
    return kInf * Pr / (1 + Pr) * exp10f(m_logFcent / (1 + f * f));
  }

private:
  const Rate *m_low, *m_high;
  float m_logFcent;
};

#ifdef BY_HAND
// The common leaf case stays outside the recursive function, so that it can be inlined.
__device__ inline float Rate::eval(const GasState &gas) const {
  if (m_type == RateType::arrhenius) {
    return static_cast<const ArrheniusRate *>(this)->eval(gas);
  }
  return evalWrapper(gas);
}

__device__ float Rate::evalWrapper(const GasState &gas) const {
  switch (m_type) {
  case RateType::thirdBody:
    return static_cast<const ThirdBodyRate *>(this)->eval(gas);
  default:
    return static_cast<const FalloffRate *>(this)->eval(gas);
  }
}
#endif

//! A + B -> C + D
struct Reaction {
  int reactant[2], product[2];
  const Rate *rate;
};

__device__ float draw(uint32_t &seed) { return ((seed = mix(seed + 1)) >> 8) / 16777216.f; }

__device__ Rate *newArrhenius(uint32_t &seed) {
  float A = 1 + 4 * draw(seed), b = 2 * draw(seed) - 1, Ta = 2 * draw(seed);
  return new ArrheniusRate(A, b, Ta);
}

__global__ void loadMechanism(Reaction *reactions, int nReactions) {
  uint32_t seed = 2024;
  for (int i = 0; i < nReactions; i++) {
    Reaction &r = reactions[i];
    for (int side = 0; side < 2; side++) {
      r.reactant[side] = int(draw(seed) * 4096) % nSpecies;
      r.product[side] = int(draw(seed) * 4096) % nSpecies;
    }
    Rate *rate = newArrhenius(seed);
    if (i % 6 == 2 || i % 6 == 5) {
      rate = new ThirdBodyRate(rate, seed);
    }
    if (i % 6 == 5) {
      Rate *high = newArrhenius(seed);
      rate = new FalloffRate(rate, high, 0.4f + 0.4f * draw(seed));
    }
    r.rate = rate;
  }
}

__global__ void react(const Reaction *reactions, int nReactions, int nSteps, float dt, float *out) {
  int cell = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t seed = mix(cell);
  GasState gas;
  gas.T = 0.9f + 1.2f * draw(seed);
  for (float &c : gas.conc) {
    c = 0.02f + 0.15f * draw(seed);
  }
  for (int step = 0; step < nSteps; step++) {
    gas.logT = logf(gas.T);
    gas.invT = 1 / gas.T;
    float wdot[nSpecies] = {};
    for (int i = 0; i < nReactions; i++) {
      const Reaction &r = reactions[i];
      float q = r.rate->eval(gas) * gas.conc[r.reactant[0]] * gas.conc[r.reactant[1]];
      for (int side = 0; side < 2; side++) {
        wdot[r.reactant[side]] -= q;
        wdot[r.product[side]] += q;
      }
    }
    for (int k = 0; k < nSpecies; k++) {
      gas.conc[k] = fmaxf(gas.conc[k] + dt * wdot[k], 0.f);
      gas.T -= dt * wdot[k] * 0.02f * k; // species k has an enthalpy of 0.02 k
    }
  }
  float result = gas.T;
  for (int k = 0; k < nSpecies; k++) {
    result += (k + 1) * gas.conc[k] * gas.conc[k];
  }
  out[cell] = result;
}

int main() {
  const int nCells = 1 << 18, nReactions = 48, nSteps = 16;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  Reaction *reactions = deviceArray<Reaction>(nReactions);
  loadMechanism<<<1, 1>>>(reactions, nReactions);
  float *out = deviceArray<float>(nCells);
  report("kinetics", out, nCells,
         [&] { react<<<nCells / 128, 128>>>(reactions, nReactions, nSteps, 0.01f, out); });
}
