// Loops that are unrolled completely, around calls that differ from thread to thread.

#include "../check.h"

#define BOTH __host__ __device__
#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

struct Rule {
  BOTH virtual bool applies(unsigned value) const = 0;
  BOTH virtual unsigned apply(unsigned &state, int round) const = 0;
};
template <unsigned factor> struct Scramble : Rule {
  BOTH bool applies(unsigned value) const override { return value % factor; }
  BOTH unsigned apply(unsigned &state, int round) const override {
    UNROLL
    for (int step = 0; step < 14; ++step)
      state = (state ^ state >> 13) * factor + round;
    return state >> 7;
  }
};

constexpr int ruleCount = 8, roundCount = 14;

template <int count> BOTH void makeRules(const Rule **rules) {
  if constexpr (count != 0) {
    rules[count - 1] = new Scramble<2 * count + 1>;
    makeRules<count - 1>(rules);
  }
}

template <bool asksFirst> BOTH int applyAll(const Rule *const *rules, unsigned thread) {
  unsigned state = thread, sum = 0;
  UNROLL
  for (int round = 0; round < roundCount; ++round) {
    const Rule *rule = rules[(thread + round) % ruleCount];
    if (thread >> round % 5 & 1 || (asksFirst && !rule->applies(state)))
      continue;
    unsigned result = rule->apply(state, round);
    if (result % 9 == 0)
      break;
    sum = 3 * sum + result;
  }
  return (sum ^ state) % 1000003;
}

__global__ void build(const Rule **rules) { makeRules<ruleCount>(rules); }
__global__ void inARow(const Rule *const *rules, int *out) {
  out[threadIdx.x] = applyAll<false>(rules, threadIdx.x);
}
__global__ void inTurns(const Rule *const *rules, int *out) {
  out[threadIdx.x] = applyAll<true>(rules, threadIdx.x);
}
__global__ void uniformly(const Rule *const *rules, int *out) {
  out[blockIdx.x] = applyAll<true>(rules, blockIdx.x);
}

int main() {
  constexpr int count = 96;
  const Rule *onHost[ruleCount], **rules = deviceArray<const Rule *>(ruleCount);
  makeRules<ruleCount>(onHost);
  build<<<1, 1>>>(rules);
  int *out = deviceArray<int>(3 * count);
  inARow<<<1, count>>>(rules, out);
  inTurns<<<1, count>>>(rules, out + count);
  uniformly<<<count, 1>>>(rules, out + 2 * count);
  expect("results", out, 3 * count, [&](int i) {
    return i < count ? applyAll<false>(onHost, i) : applyAll<true>(onHost, i % count);
  });
  return pass();
}
