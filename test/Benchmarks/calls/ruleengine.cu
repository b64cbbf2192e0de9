// Scores payments against fraud rules made of AllOf, AnyOf and Not over simple conditions.
// -DBY_HAND: each rule is compiled to tests that name the next test for either outcome.
#include "bench.h"

struct Payment {
  int amount, country, home, hour;
  uint32_t flags; // country and home are below 32
};

enum Kind { AMOUNT, COUNTRY, HOURS, FLAGS, ABROAD, ALL_OF, ANY_OF, NOT };
constexpr int MAX_PARTS = 4;
struct Spec { // a node as the rule file describes it
  Kind kind;
  int parts;
  uint32_t arg;
};
__device__ uint32_t part_seed(uint32_t seed, int i) { return mix(seed + 10 + i); }
__device__ Spec read_spec(uint32_t seed, int depth) {
  uint32_t r = mix(seed), a = mix(seed + 1), b = mix(seed + 2);
  if (depth == 0 || (depth < 3 && r % 3 == 0)) {
    Kind kind = Kind(r / 8 % 5);
    uint32_t flags = 1u << a % 32 | 1u << b % 32;
    return {kind, 0,
            kind == AMOUNT  ? a % 10000
            : kind == HOURS ? a % 24
            : kind == FLAGS ? flags
                            : a};
  }
  return a % 5 == 0 ? Spec{NOT, 1, 0} : Spec{a & 64 ? ALL_OF : ANY_OF, int(2 + b % 3), 0};
}
__device__ bool in_shift(int hour, int start) { return (hour + 24 - start) % 24 < 10; }

#ifdef BY_HAND
constexpr int ACCEPT = -1, REJECT = -2;
struct alignas(16) Test {
  Kind kind;
  uint32_t arg;
  int yes, no;
};
struct Rule {
  Test *tests;
  int entry;
  __device__ bool matches(const Payment &p) const {
    int at = entry;
    while (at >= 0) {
      Test t = tests[at];
      bool holds;
      switch (t.kind) {
      case AMOUNT:
        holds = p.amount > int(t.arg);
        break;
      case COUNTRY:
        holds = t.arg >> p.country & 1;
        break;
      case HOURS:
        holds = in_shift(p.hour, t.arg);
        break;
      case FLAGS:
        holds = (p.flags & t.arg) == t.arg;
        break;
      default:
        holds = p.country != p.home;
      }
      at = holds ? t.yes : t.no;
    }
    return at == ACCEPT;
  }
};
// Returns the index of the first test to run. With no buffer it only counts.
__device__ int compile(uint32_t seed, int depth, int yes, int no, Test *tests, int &n) {
  Spec s = read_spec(seed, depth);
  if (s.kind == NOT)
    return compile(part_seed(seed, 0), depth - 1, no, yes, tests, n);
  if (s.kind < ALL_OF) {
    if (tests)
      tests[n] = {s.kind, s.arg, yes, no};
    return n++;
  }
  int &next = s.kind == ALL_OF ? yes : no;
  for (int i = s.parts - 1; i >= 0; --i)
    next = compile(part_seed(seed, i), depth - 1, yes, no, tests, n);
  return next;
}
__device__ Rule *load(uint32_t seed, int depth) {
  int size = 0, n = 0;
  compile(seed, depth, ACCEPT, REJECT, nullptr, size);
  Test *tests = static_cast<Test *>(malloc(size * sizeof(Test)));
  return new Rule{tests, compile(seed, depth, ACCEPT, REJECT, tests, n)};
}
#else
struct Rule {
  __device__ virtual bool matches(const Payment &p) const = 0;
};
struct AmountOver : Rule {
  int limit;
  __device__ explicit AmountOver(int limit) : limit(limit) {}
  __device__ bool matches(const Payment &p) const override { return p.amount > limit; }
};
struct CountryIn : Rule {
  uint32_t set;
  __device__ explicit CountryIn(uint32_t set) : set(set) {}
  __device__ bool matches(const Payment &p) const override { return set >> p.country & 1; }
};
struct During : Rule {
  int start;
  __device__ explicit During(int start) : start(start) {}
  __device__ bool matches(const Payment &p) const override { return in_shift(p.hour, start); }
};
struct HasFlags : Rule {
  uint32_t mask;
  __device__ explicit HasFlags(uint32_t mask) : mask(mask) {}
  __device__ bool matches(const Payment &p) const override { return (p.flags & mask) == mask; }
};
struct Abroad : Rule {
  __device__ bool matches(const Payment &p) const override { return p.country != p.home; }
};
struct Composite : Rule {
  const Rule *parts[MAX_PARTS];
  int count = 0;
};
struct AllOf : Composite {
  __device__ bool matches(const Payment &p) const override {
    for (int i = 0; i < count; ++i)
      if (!parts[i]->matches(p))
        return false;
    return true;
  }
};
struct AnyOf : Composite {
  __device__ bool matches(const Payment &p) const override {
    for (int i = 0; i < count; ++i)
      if (parts[i]->matches(p))
        return true;
    return false;
  }
};
struct Not : Rule {
  const Rule *inner;
  __device__ explicit Not(const Rule *inner) : inner(inner) {}
  __device__ bool matches(const Payment &p) const override { return !inner->matches(p); }
};
__device__ Rule *load(uint32_t seed, int depth) {
  Spec s = read_spec(seed, depth);
  Composite *group;
  switch (s.kind) {
  case AMOUNT:
    return new AmountOver(s.arg);
  case COUNTRY:
    return new CountryIn(s.arg);
  case HOURS:
    return new During(s.arg);
  case FLAGS:
    return new HasFlags(s.arg);
  case ABROAD:
    return new Abroad;
  case NOT:
    return new Not(load(part_seed(seed, 0), depth - 1));
  case ALL_OF:
    group = new AllOf;
    break;
  default:
    group = new AnyOf;
  }
  for (int i = 0; i < s.parts; ++i)
    group->parts[i] = load(part_seed(seed, i), depth - 1);
  group->count = s.parts;
  return group;
}
#endif

__global__ void load_rules(Rule **rules) {
  rules[threadIdx.x] = load(mix(threadIdx.x + 500), 2 + threadIdx.x % 4);
}
__global__ void make_payments(Payment *payments) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, r = mix(3 * i);
  int home = r % 32, country = r & 32 ? home : r / 64 % 32;
  payments[i] = {int(mix(3 * i + 1) % 10000), country, home, int(r / 2048 % 24), mix(3 * i + 2)};
}
__global__ void assess(Rule *const *rules, int n_rules, const Payment *payments, int *risk) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, score = 0;
  Payment payment = payments[i];
  for (int r = 0; r < n_rules; ++r)
    if (rules[r]->matches(payment))
      score += 1 + r % 5;
  risk[i] = score;
}

int main() {
  const int count = 1 << 19, n_rules = 24;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  auto rules = deviceArray<Rule *>(n_rules);
  Payment *payments = deviceArray<Payment>(count);
  load_rules<<<1, n_rules>>>(rules);
  make_payments<<<count / 256, 256>>>(payments);
  int *out = deviceArray<int>(count);
  report("ruleengine", out, count,
         [&] { assess<<<count / 256, 256>>>(rules, n_rules, payments, out); });
}
