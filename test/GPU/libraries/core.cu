// The core library. It knows neither the program nor the plugins.

#include "core.h"

__constant__ int offset = 5;
__device__ int launchCount;

HD int Linear::value(int x) const {
#ifdef __CUDA_ARCH__
  return slope * x + offset;
#else
  return slope * x;
#endif
}

namespace {

__device__ int negate(int x) { return -x; }

__global__ void buildLinear(Model **out, int slope) { *out = new Linear(slope); }
__global__ void getValues(int *out, const Model *model, int first) {
  out[threadIdx.x] = model->value(first + threadIdx.x);
  if (threadIdx.x == 0)
    atomicAdd(&launchCount, 1);
}
__global__ void getKind(int *out, const Model *model) { *out = model->kind(); }
__global__ void getName(int *out, const Named *named) { *out = named->name(); }
__global__ void takeStep(int *out, const Step *step, int x) { *out = step->advance(x); }
__global__ void callFunction(int *out, Function function, int x) { *out = function(x); }
__global__ void compare(bool *out, Function first, Function second) { *out = first == second; }
__global__ void inspectBody(int *out, const Spinning *body) {
  *out = body->spin() * 10000 + body->weight() * 100 + body->mass;
}

__global__ void callFactory(Model **out, Factory factory) { *out = factory(); }
__global__ void useTemporary(int *out, Factory factory, int x) {
  Model *model = factory();
  *out = model->value(x);
  delete model;
}
__global__ void deleteModel(Model *model) { delete model; }

__global__ void castToNamed(int *out, const Model *model) {
  auto *named = dynamic_cast<const Named *>(model);
  *out = named ? named->name() : -1;
}
__global__ void castToLinear(int *out, const Model *model) {
  auto *linear = dynamic_cast<const Linear *>(model);
  *out = linear ? linear->slope : -1;
}
__global__ void castToCharged(int *out, const Body *body) {
  auto *charged = dynamic_cast<const Charged *>(body);
  *out = charged ? charged->charge() : -1;
}

} // namespace

namespace core {

Model *makeLinear(int slope) { return inManagedMemory<Linear>(slope); }
Model *buildLinearOnDevice(int slope) { return run(buildLinear, slope); }
Function negation() { return negate; }
void setOffset(int value) { writeSymbol(offset, value); }
int launches() { return readSymbol(launchCount); }

int value(const Model *model, int x) { return run(getValues, model, x); }
void launchValues(int *out, int count, const Model *model, cudaStream_t stream) {
  getValues<<<1, count, 0, stream>>>(out, model, 0);
  CK(cudaGetLastError());
}
int kind(const Model *model) { return run(getKind, model); }
int name(const Named *named) { return run(getName, named); }
int advance(const Step *step, int x) { return run(takeStep, step, x); }
int call(Function function, int x) { return run(callFunction, function, x); }
bool areEqual(Function first, Function second) { return run(compare, first, second); }
int inspect(const Spinning *body) { return run(inspectBody, body); }

Model *manufacture(Factory factory) { return run(callFactory, factory); }
int valueOfTemporary(Factory factory, int x) { return run(useTemporary, factory, x); }
void destroy(Model *model) {
  deleteModel<<<1, 1>>>(model);
  SYNC();
}

int nameOfModel(const Model *model) { return run(castToNamed, model); }
int slopeOfModel(const Model *model) { return run(castToLinear, model); }
int chargeOfBody(const Body *body) { return run(castToCharged, body); }

} // namespace core
