// Built with NUMBER as 1 and as 2, which gives two plugins whose names are all the same.

#include "core.h"

__constant__ int bias = 100 * NUMBER;
__constant__ int gain = 1;
__device__ int shift;
__device__ int responses, destructions;
__managed__ int lastAmplified;

HD int respond(int x) {
#ifdef __CUDA_ARCH__
  atomicAdd(&responses, 1);
  return (NUMBER == 1 ? 10 : x) * x + bias;
#else
  return -1;
#endif
}

__device__ int amplify(int x) {
  static int turns;
  return lastAmplified = gain * x + shift + 1000 * turns++;
}

HD unsigned mix(unsigned seed, int rounds) {
  constexpr int count = 80;
  unsigned state[count], sum = 0;
#pragma unroll
  for (int i = 0; i < count; ++i)
    state[i] = seed * (i + NUMBER);
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < count; ++i)
      state[i] += state[(i + 1) % count] * state[i] + 1;
  }
#pragma unroll
  for (unsigned word : state)
    sum = sum * 31 + word;
  return sum;
}

struct Material : Model {
  HD ~Material() override {
#ifdef __CUDA_ARCH__
    atomicAdd(&destructions, 1);
#endif
  }
  HD int value(int x) const override { return respond(x); }
};

struct Alloy : Material, Named {
  int code = 40;
  HD int name() const override { return code + NUMBER; }
};

struct Spring : Linear {
  using Linear::Linear;
  HD int kind() const override { return NUMBER; }
};

struct Leap : Step {
  __device__ int advance(int x) const override { return x + 1000 * NUMBER; }
};

struct Ion : Charged, Spinning {
  int turns = 10;
  HD Ion() { mass = 3; }
  HD int weight() const override { return 2 * mass; }
  HD int charge() const override { return NUMBER; }
  HD int spin() const override { return turns + NUMBER; }
};

__device__ Model *newMaterial() { return new Material; }
__device__ Function pickRespond() { return respond; }

template <class T, class Base> __global__ void build(Base **out) { *out = new T; }
__global__ void takeRespond(Function *out) { *out = respond; }
__global__ void getValue(int *out, const Model *model, int x) { *out = model->value(x); }
__global__ void takeStep(int *out, const Step *step, int x) { *out = step->advance(x); }
__global__ void callFunction(int *out, Function function, int x) { *out = function(x); }
__global__ void compareWithRespond(bool *out, Function function) { *out = function == respond; }
__global__ void castToNamed(int *out, const Model *model) {
  auto *named = dynamic_cast<const Named *>(model);
  *out = named ? named->name() : -1;
}

extern "C" Plugin describe() {
  Plugin plugin;
  plugin.makeMaterial = []() -> Model * { return inManagedMemory<Material>(); };
  plugin.buildMaterialOnDevice = [] { return run(build<Material, Model>); };
  plugin.materialFactory = newMaterial;
  plugin.respond = respond;
  plugin.takeRespondOnDevice = [] { return run(takeRespond); };
  plugin.pickRespond = pickRespond;
  plugin.setBias = [](int value) { writeSymbol(bias, value); };
  plugin.responses = [] { return readSymbol(responses); };
  plugin.destructions = [] { return readSymbol(destructions); };

  plugin.makeStep = []() -> Step * { return inManagedMemory<Leap>(); };
  plugin.buildStepOnDevice = [] { return run(build<Leap, Step>); };

  plugin.makeSpring = [](int slope) -> Model * { return inManagedMemory<Spring>(slope); };
  plugin.makeAlloy = []() -> Model * { return inManagedMemory<Alloy>(); };
  plugin.makeIon = []() -> Spinning * { return inManagedMemory<Ion>(); };
  plugin.buildIonOnDevice = [] { return run(build<Ion, Spinning>); };

  plugin.amplify = amplify;
  plugin.setGain = [](int value) { writeSymbol(gain, value); };
  plugin.setShift = [](int value) { writeSymbol(shift, value); };
  plugin.lastAmplified = [] { return int(lastAmplified); };

  plugin.mix = mix;

  plugin.value = [](const Model *model, int x) { return run(getValue, model, x); };
  plugin.advance = [](const Step *step, int x) { return run(takeStep, step, x); };
  plugin.call = [](Function function, int x) { return run(callFunction, function, x); };
  plugin.isRespond = [](Function function) { return run(compareWithRespond, function); };
  plugin.nameOfModel = [](const Model *model) { return run(castToNamed, model); };
  return plugin;
}
