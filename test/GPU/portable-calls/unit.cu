// This is compiled twice, so that all its file-local names clash.
#include "expect.h"
#include "units.h"

static __constant__ int gain;
static __device__ int bias = 100 * NUMBER;
static __managed__ int calls;

static __device__ int scaled(int x) { return gain * x + bias; }
static __device__ int shifted(int x) { return x + bias; }
namespace {
struct Own : Model {
  __host__ __device__ int value() const override {
#ifdef __CUDA_ARCH__
    ++calls;
    return gain + bias;
#else
    return 0;
#endif
  }
};
} // namespace

static __global__ void build(Model **out) { *out = new Own; }
static __global__ void take(Op *out, int which) { *out = which ? everywhere : scaled; }
static __global__ void call(int *out, Op op) { *out = op(2); }
template <class T> __global__ void evaluate(T *out, const Model *model) { *out = model->value(); }

Unit NAME() {
  return {[](int value) { EXPECT(cudaMemcpyToSymbol(gain, &value, sizeof value), cudaSuccess); },
          [] { return run(build); },
          [](int which) { return run(take, which); },
          shifted,
          [](Op op) { return run(call, op); },
          [](const Model *model) { return run(evaluate<int>, model); }};
}

// It runs before the next unit's constructors.
static int early = NAME().call(shifted) + calls;
