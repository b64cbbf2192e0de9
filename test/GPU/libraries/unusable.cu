// A plugin that is built in ways that leave it impossible to call.

#include "core.h"

struct Stranger : Model {
  HD int value(int x) const override { return x + 1; }
};

HD int increment(int x) { return x + 1; }

extern "C" Plugin describe() {
  Plugin plugin = {};
  plugin.makeMaterial = []() -> Model * { return inManagedMemory<Stranger>(); };
  plugin.respond = increment;
  return plugin;
}
