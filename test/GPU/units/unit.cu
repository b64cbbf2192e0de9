// This is compiled three times, so that all its file-local names clash.
#include "../portable-calls/expect.h"
#include "unit.h"

static __constant__ int gains[CONSTANTS];
static __device__ int calls;

static __device__ int stateless(int x) { return x + 10 * NUMBER; }
static __device__ int readsTile(int x) { return tile()[x + 1] + NUMBER; }
#if STATEFUL
static __device__ __noinline__ int lastOf(const int *values) { return values[CONSTANTS - 1]; }
static __device__ int stateful(int x) {
  atomicAdd(&calls, 1);
  return x * lastOf(gains) + gains[CONSTANTS - x];
}
static __device__ Op table[] = {stateless, stateful};
static __device__ int fromTable(int x) { return table[x % 2](x); }
#else
#define stateful stateless
#define fromTable stateless
#endif

namespace {
struct Own : Model {
  __device__ int value(int x) const override { return stateful(x) + 1000; }
};
} // namespace

static __global__ void take(Op *out, Kind kind) {
  Op ops[] = {stateless, stateful, everywhere, fromTable, readsTile};
  *out = ops[kind];
}
static __global__ void build(Model **out) { *out = new Own; }
static __global__ void call(int *out, Op op) {
  tile()[1] = 500 + NUMBER + gains[0];
  tile()[2] = 600 + NUMBER;
  *out = op == everywhere ? -op(1) : op(1);
}
static __global__ void evaluate(int *out, const Model *model) { *out = model->value(1); }

Unit NAME() {
  Unit unit;
  unit.setGain = [](int gain) {
    EXPECT(cudaMemcpyToSymbol(gains, &gain, sizeof gain, sizeof gains - sizeof gain), cudaSuccess);
  };
  unit.take = [](Kind kind) { return run(take, kind); };
  unit.build = [] { return run(build); };
  unit.call = [](Op op) { return run(call, op); };
  unit.evaluate = [](const Model *model) { return run(evaluate, model); };
  unit.calls = [] {
    int count = -1;
    EXPECT(cudaMemcpyFromSymbol(&count, calls, sizeof count), cudaSuccess);
    return count;
  };
  return unit;
}
