// Symbolic regression: each warp scores its own expression tree, 2 to 9 levels deep, on a data set.
// -DBY_HAND: the trees are compiled to postfix programs, which a stack machine runs.
#include "bench.h"

constexpr int VARIABLES = 4;
enum Op { CONSTANT, VARIABLE, SINE, SQUASH, ADD, SUBTRACT, MULTIPLY, DIVIDE };

struct Gene {
  Op op;
  int column;
  float value;
};
__device__ float unit(uint32_t seed) { return (mix(seed) >> 8) / 16777216.f; }
// The first operand uses up the whole depth; the second may stop early.
__device__ int second_depth(uint32_t seed, int depth) { return depth - 1 - mix(seed + 5) % 2; }
__device__ Gene draw(uint32_t seed, int depth) {
  uint32_t r = mix(seed + 3);
  Op op = depth <= 1 ? (r % 3 ? VARIABLE : CONSTANT) : Op(SINE + r % 6);
  return {op, int(r / 64 % VARIABLES), 2 * unit(seed + 4) - 1};
}
__device__ float squash(float a) { return a * rsqrtf(1 + a * a); }
__device__ float divide(float a, float b) { return a / (1 + b * b); }

#ifdef BY_HAND
struct Individual {
  Gene *code;
  int size;
  __device__ float eval(const float *row) const {
    float stack[32], top = 0; // one slot per level
    int n = 0;
    for (int i = 0; i < size; ++i) {
      Gene g = code[i];
      switch (g.op) {
      case CONSTANT:
        stack[n++] = top, top = g.value;
        break;
      case VARIABLE:
        stack[n++] = top, top = row[g.column];
        break;
      case SINE:
        top = __sinf(top);
        break;
      case SQUASH:
        top = squash(top);
        break;
      case ADD:
        top = stack[--n] + top;
        break;
      case SUBTRACT:
        top = stack[--n] - top;
        break;
      case MULTIPLY:
        top = stack[--n] * top;
        break;
      case DIVIDE:
        top = divide(stack[--n], top);
        break;
      }
    }
    return top;
  }
};
// Returns the new length. With no buffer it only counts.
__device__ int emit(uint32_t seed, int depth, Gene *code, int n) {
  Gene g = draw(seed, depth);
  if (g.op >= SINE)
    n = emit(mix(seed + 1), depth - 1, code, n);
  if (g.op >= ADD)
    n = emit(mix(seed + 2), second_depth(seed, depth), code, n);
  if (code)
    code[n] = g;
  return n + 1;
}
__device__ Individual *grow(uint32_t seed, int depth) {
  Gene *code = new Gene[emit(seed, depth, nullptr, 0)];
  return new Individual{code, emit(seed, depth, code, 0)};
}
#else
struct Expr {
  __device__ virtual float eval(const float *row) const = 0;
};
struct Constant : Expr {
  float value;
  __device__ explicit Constant(float value) : value(value) {}
  __device__ float eval(const float *) const override { return value; }
};
struct Variable : Expr {
  int column;
  __device__ explicit Variable(int column) : column(column) {}
  __device__ float eval(const float *row) const override { return row[column]; }
};
struct Unary : Expr {
  const Expr *a;
  __device__ explicit Unary(const Expr *a) : a(a) {}
};
struct Binary : Expr {
  const Expr *a, *b;
  __device__ Binary(const Expr *a, const Expr *b) : a(a), b(b) {}
};
struct Sine : Unary {
  using Unary::Unary;
  __device__ float eval(const float *row) const override { return __sinf(a->eval(row)); }
};
struct Squash : Unary {
  using Unary::Unary;
  __device__ float eval(const float *row) const override { return squash(a->eval(row)); }
};
struct Add : Binary {
  using Binary::Binary;
  __device__ float eval(const float *row) const override { return a->eval(row) + b->eval(row); }
};
struct Subtract : Binary {
  using Binary::Binary;
  __device__ float eval(const float *row) const override { return a->eval(row) - b->eval(row); }
};
struct Multiply : Binary {
  using Binary::Binary;
  __device__ float eval(const float *row) const override { return a->eval(row) * b->eval(row); }
};
struct Divide : Binary {
  using Binary::Binary;
  __device__ float eval(const float *row) const override {
    return divide(a->eval(row), b->eval(row));
  }
};
using Individual = Expr;
__device__ Expr *grow(uint32_t seed, int depth) {
  Gene g = draw(seed, depth);
  Expr *a = g.op >= SINE ? grow(mix(seed + 1), depth - 1) : nullptr;
  Expr *b = g.op >= ADD ? grow(mix(seed + 2), second_depth(seed, depth)) : nullptr;
  switch (g.op) {
  case CONSTANT:
    return new Constant(g.value);
  case VARIABLE:
    return new Variable(g.column);
  case SINE:
    return new Sine(a);
  case SQUASH:
    return new Squash(a);
  case ADD:
    return new Add(a, b);
  case SUBTRACT:
    return new Subtract(a, b);
  case MULTIPLY:
    return new Multiply(a, b);
  default:
    return new Divide(a, b);
  }
}
#endif

__global__ void populate(Individual **population) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  population[i] = grow(mix(i + 77), 2 + mix(i) % 8);
}

__global__ void make_data(float *rows, float *targets) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float *x = rows + i * VARIABLES;
  for (int k = 0; k < VARIABLES; ++k)
    x[k] = 2 * unit(i * VARIABLES + k) - 1;
  targets[i] = x[0] * x[1] + sinf(x[2]) - 0.5f * x[3];
}

__global__ void score(Individual *const *population, const float *rows, const float *targets,
                      int samples, float *fitness) {
  int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  const Individual *candidate = population[warp];
  float loss = 0;
  for (int i = lane; i < samples; i += 32) {
    float error = candidate->eval(rows + i * VARIABLES) - targets[i];
    loss += fminf(error * error, 4);
  }
  for (int offset = 16; offset; offset /= 2)
    loss += __shfl_down_sync(~0u, loss, offset);
  if (lane == 0)
    fitness[warp] = loss / samples;
}

int main() {
  const int trees = 16384, samples = 512;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 256 << 20));
  auto population = deviceArray<Individual *>(trees);
  float *rows = deviceArray<float>(samples * VARIABLES), *targets = deviceArray<float>(samples);
  float *out = deviceArray<float>(trees);
  populate<<<trees / 64, 64>>>(population);
  make_data<<<samples / 128, 128>>>(rows, targets);
  report("symreg", out, trees,
         [&] { score<<<trees / 4, 128>>>(population, rows, targets, samples, out); });
}
