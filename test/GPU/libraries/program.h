// The program's own classes and kernels, and how it loads plugins.

#pragma once

#include "core.h"

#include <dlfcn.h>
#include <string>
#include <utility>

struct Steel : Model {
  HD int value(int x) const override { return 7 * x; }
};
struct Brass : Steel, Named {
  HD int name() const override { return 77; }
};
struct Walk : Step {
  __device__ int advance(int x) const override { return x + 1; }
};
struct Top : Spinning {
  HD Top() { mass = 8; }
  HD int spin() const override { return 9; }
};

static __device__ int cube(int x) { return x * x * x; }

template <class T, class Base> __global__ void buildOwn(Base **out) { *out = new T; }
static __global__ void ownValue(int *out, const Model *model, int x) { *out = model->value(x); }
static __global__ void ownStep(int *out, const Step *step, int x) { *out = step->advance(x); }
static __global__ void ownCall(int *out, Function function, int x) { *out = function(x); }

/// The model is read from a slot, so that it can change after a graph is made.
static __global__ void evaluate(int *out, const Model *const *slot) {
  out[threadIdx.x] = (*slot)->value(threadIdx.x);
}

constexpr int threadCount = 32;

/// The values that the models start with.
static int steelValue(int x) { return 7 * x; }
static int firstValue(int x) { return 10 * x + 100; }
static int secondValue(int x) { return x * x + 200; }

static const Model **slotWith(const Model *model) { return inManagedMemory<const Model *>(model); }

/// It stays loaded until it is closed.
struct LoadedPlugin : Plugin {
  explicit LoadedPlugin(const std::string &name) : path("./lib" + name + ".so") {
    handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
      std::printf("FAIL %s\n", dlerror());
      std::exit(1);
    }
    static_cast<Plugin &>(*this) = reinterpret_cast<Plugin (*)()>(dlsym(handle, "describe"))();
  }

  /// Says whether the library has left the process.
  bool close() {
    CHECK(dlclose(handle) == 0);
    void *remaining = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
    if (remaining)
      dlclose(remaining);
    return !remaining;
  }

  std::string path;
  void *handle;
};
