// The interface of the core library, which the program and the plugins are built against.

#pragma once

#include "support.h"

struct Model {
  HD virtual ~Model() {}
  HD virtual int value(int x) const = 0;
  HD virtual int kind() const { return 0; }
};

/// Gives slope * x plus the core's offset, which starts at 5.
struct Linear : Model {
  int slope;
  HD explicit Linear(int slope) : slope(slope) {}
  HD int value(int x) const override;
};

struct Named {
  HD virtual int name() const = 0;
};

struct Step {
  __device__ virtual int advance(int x) const = 0;
};

struct Body {
  int mass = 0;
  HD virtual int weight() const { return mass; }
};
struct Charged : virtual Body {
  HD virtual int charge() const = 0;
};
struct Spinning : virtual Body {
  HD virtual int spin() const = 0;
};

using Function = int (*)(int);
using Factory = Model *(*)();
using Picker = Function (*)();
using Mixer = unsigned (*)(unsigned seed, int rounds);

/// Those that give a result run a kernel of the core's on one thread, and wait for it.
namespace core {
Model *makeLinear(int slope);
Model *buildLinearOnDevice(int slope);
/// Of a function that gives -x.
Function negation();
void setOffset(int value);
/// Counts the kernels that `value` and `launchValues` have launched.
int launches();

int value(const Model *model, int x);
/// Thread i stores the value at i.
void launchValues(int *out, int count, const Model *model, cudaStream_t stream);
int kind(const Model *model);
int name(const Named *named);
int advance(const Step *step, int x);
int call(Function function, int x);
bool areEqual(Function first, Function second);
/// Gives spin * 10000 + weight * 100 + mass.
int inspect(const Spinning *body);

Model *manufacture(Factory factory);
/// One kernel makes the object, uses it and deletes it.
int valueOfTemporary(Factory factory, int x);
void destroy(Model *model);

/// These give -1 if their dynamic_cast fails.
int nameOfModel(const Model *model);
int slopeOfModel(const Model *model);
int chargeOfBody(const Body *body);
} // namespace core

/// What a plugin's function `describe` returns.
struct Plugin {
  /// A material's value is what `respond` gives: 10 * x + bias in the first plugin, and
  /// x * x + bias in the second. The bias starts at 100 times the plugin's number.
  Model *(*makeMaterial)();
  Model *(*buildMaterialOnDevice)();
  Factory materialFactory;
  Function respond;
  Function (*takeRespondOnDevice)();
  Picker pickRespond;
  void (*setBias)(int);
  int (*responses)();
  int (*destructions)();

  /// A step adds 1000 times the plugin's number.
  Step *(*makeStep)();
  Step *(*buildStepOnDevice)();

  /// A Linear whose kind is the plugin's number.
  Model *(*makeSpring)(int slope);
  /// A material that is also Named, as 40 plus the plugin's number.
  Model *(*makeAlloy)();
  /// Its mass is 3, its weight 6, its charge the plugin's number, and its spin 10 more.
  Spinning *(*makeIon)();
  Spinning *(*buildIonOnDevice)();

  /// Gives gain * x + shift + 1000 for each earlier call. They start at 1 and 0.
  Function amplify;
  void (*setGain)(int);
  void (*setShift)(int);
  /// The host reads the managed variable in which `amplify` leaves its result.
  int (*lastAmplified)();

  /// Needs more registers than a block of 1024 threads has.
  Mixer mix;

  /// These run the plugin's own kernels.
  int (*value)(const Model *, int x);
  int (*advance)(const Step *, int x);
  int (*call)(Function, int x);
  bool (*isRespond)(Function);
  int (*nameOfModel)(const Model *);
};
