// Tabulates one formula of 12 levels, in double precision, over a grid of (x, y). Operator nodes
// hold function pointers. -DBY_HAND: the formula is a list of postfix steps.
#include "bench.h"

enum Kind { NUMBER, X, Y, NEGATE, SOFT_ABS, BELL, MEAN, HALF_GAP, PRODUCT, MAXIMUM };

// Every operator maps [-1, 1] into itself.
__device__ double negate(double a) { return -a; }
__device__ double soft_abs(double a) { return sqrt(0.9 * a * a + 0.1); }
__device__ double bell(double a) { return exp(-a * a); }
__device__ double mean(double a, double b) { return 0.5 * (a + b); }
__device__ double half_gap(double a, double b) { return 0.5 * (a - b); }
__device__ double product(double a, double b) { return a * b; }
__device__ double maximum(double a, double b) { return fmax(a, b); }

__device__ Kind kind_of(uint32_t seed, int levels) {
  uint32_t r = mix(seed + 9);
  if (levels <= 1)
    return Kind(r % 3);
  return levels % 4 == 3 ? Kind(NEGATE + r % 3) : Kind(MEAN + r % 4);
}
__device__ double number_of(uint32_t seed) { return mix(seed + 11) / 4294967296.0; }
__device__ int right_levels(uint32_t seed, int levels) { return levels - 1 - mix(seed + 13) % 4; }

#ifdef BY_HAND
struct Step {
  Kind kind;
  double number;
};
struct Formula {
  Step *steps;
  int count;
  __device__ double value(double x, double y) const {
    double stack[32], top = 0; // one slot per level
    int n = 0;
    for (int i = 0; i < count; ++i)
      switch (steps[i].kind) {
      case NUMBER:
        stack[n++] = top, top = steps[i].number;
        break;
      case X:
        stack[n++] = top, top = x;
        break;
      case Y:
        stack[n++] = top, top = y;
        break;
      case NEGATE:
        top = negate(top);
        break;
      case SOFT_ABS:
        top = soft_abs(top);
        break;
      case BELL:
        top = bell(top);
        break;
      case MEAN:
        top = mean(stack[--n], top);
        break;
      case HALF_GAP:
        top = half_gap(stack[--n], top);
        break;
      case PRODUCT:
        top = product(stack[--n], top);
        break;
      case MAXIMUM:
        top = maximum(stack[--n], top);
        break;
      }
    return top;
  }
};
// Returns the new length. With no buffer it only counts.
__device__ int compile(uint32_t seed, int levels, Step *steps, int n) {
  Kind kind = kind_of(seed, levels);
  if (kind >= NEGATE)
    n = compile(mix(seed + 1), levels - 1, steps, n);
  if (kind >= MEAN)
    n = compile(mix(seed + 2), right_levels(seed, levels), steps, n);
  if (steps)
    steps[n] = {kind, number_of(seed)};
  return n + 1;
}
__device__ Formula *build(uint32_t seed, int levels) {
  Step *steps = new Step[compile(seed, levels, nullptr, 0)];
  return new Formula{steps, compile(seed, levels, steps, 0)};
}
#else
class Formula {
public:
  __device__ virtual ~Formula() {}
  __device__ virtual double value(double x, double y) const = 0;
};
class Number : public Formula {
  double number;

public:
  __device__ explicit Number(double number) : number(number) {}
  __device__ double value(double, double) const override { return number; }
};
template <int AXIS> class Coordinate : public Formula {
public:
  __device__ double value(double x, double y) const override { return AXIS ? y : x; }
};
class UnaryNode : public Formula {
  double (*f)(double);
  Formula *operand;

public:
  __device__ UnaryNode(double (*f)(double), Formula *operand) : f(f), operand(operand) {}
  __device__ ~UnaryNode() override { delete operand; }
  __device__ double value(double x, double y) const override { return f(operand->value(x, y)); }
};
class BinaryNode : public Formula {
  double (*f)(double, double);
  Formula *left, *right;

public:
  __device__ BinaryNode(double (*f)(double, double), Formula *left, Formula *right)
      : f(f), left(left), right(right) {}
  __device__ ~BinaryNode() override { delete left, delete right; }
  __device__ double value(double x, double y) const override {
    return f(left->value(x, y), right->value(x, y));
  }
};
__device__ Formula *build(uint32_t seed, int levels) {
  Kind kind = kind_of(seed, levels);
  Formula *a = kind >= NEGATE ? build(mix(seed + 1), levels - 1) : nullptr;
  Formula *b = kind >= MEAN ? build(mix(seed + 2), right_levels(seed, levels)) : nullptr;
  switch (kind) {
  case NUMBER:
    return new Number(number_of(seed));
  case X:
    return new Coordinate<0>;
  case Y:
    return new Coordinate<1>;
  case NEGATE:
    return new UnaryNode(negate, a);
  case SOFT_ABS:
    return new UnaryNode(soft_abs, a);
  case BELL:
    return new UnaryNode(bell, a);
  case MEAN:
    return new BinaryNode(mean, a, b);
  case HALF_GAP:
    return new BinaryNode(half_gap, a, b);
  case PRODUCT:
    return new BinaryNode(product, a, b);
  default:
    return new BinaryNode(maximum, a, b);
  }
}
#endif

__global__ void make_formula(Formula **root, uint32_t seed, int levels) {
  *root = build(seed, levels);
}

__global__ void tabulate(Formula *const *root, int side, double *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = (*root)->value(2.0 * (i % side) / side - 1, 2.0 * (i / side) / side - 1);
}

int main() {
  const int side = 2048, points = side * side;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  auto root = deviceArray<Formula *>(1);
  make_formula<<<1, 1>>>(root, 2024, 12);
  double *out = deviceArray<double>(points);
  report("formula", out, points, [&] { tabulate<<<points / 256, 256>>>(root, side, out); });
}
