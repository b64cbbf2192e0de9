// Each thread steps one controller through both of its interfaces, and members call one another.
// -DBY_HAND: a type tag, and a switch outside the loop.
#include "bench.h"
#include <new>
struct Sensor {
  float reading, previous;
  __device__ virtual float filter(float signal) const = 0;
  __device__ virtual void sense(float signal) {
    previous = reading;
    reading = filter(signal);
  }
};
struct Actuator {
  float output;
  int tag;
  __device__ virtual float drive(float target) = 0;
};
struct Controller : Sensor, Actuator {};
#define CONTROLLER(Name, filtered, driven)                                                         \
  struct Name final : Controller {                                                                 \
    __device__ float filter(float signal) const override { return filtered; }                      \
    __device__ float drive(float target) override { return output = driven; }                      \
  };
CONTROLLER(Proportional, signal, 0.5f * (target - reading))
CONTROLLER(Integral, 0.5f * (signal + reading), 0.9f * output + 0.05f * (target - reading))
CONTROLLER(Derivative, 0.8f * signal + 0.2f * reading, 0.3f * (target - 2 * reading + previous))
CONTROLLER(Limited, fminf(signal, 2), fmaxf(-0.2f, fminf(0.2f, target - reading)))

__global__ void build(Controller **list, char *pool) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, tag = mix(i / 16) % 4;
  void *at = pool + sizeof(Controller) * i;
  Controller *c = tag == 0   ? (Controller *)new (at) Proportional
                  : tag == 1 ? (Controller *)new (at) Integral
                  : tag == 2 ? (Controller *)new (at) Derivative
                             : new (at) Limited;
  c->tag = tag;
  c->reading = c->previous = c->output = 0;
  list[i] = c;
}
template <class C> __device__ float regulate(C *controller, float plant, int steps) {
  for (int step = 0; step < steps; ++step) {
#ifdef BY_HAND
    controller->previous = controller->reading;
    controller->reading = controller->filter(plant);
#else
    controller->sense(plant);
#endif
    plant += 0.1f * controller->drive(step & 16 ? 1.f : 1.5f);
  }
  return plant;
}
__global__ void simulate(Controller *const *list, int steps, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Controller *c = list[i];
  float plant = (mix(i) & 63) / 16.f;
#ifdef BY_HAND
  out[i] = c->tag == 0   ? regulate((Proportional *)c, plant, steps)
           : c->tag == 1 ? regulate((Integral *)c, plant, steps)
           : c->tag == 2 ? regulate((Derivative *)c, plant, steps)
                         : regulate((Limited *)c, plant, steps);
#else
  out[i] = regulate(c, plant, steps);
#endif
}
int main() {
  const int n = 1 << 21;
  Controller **list = deviceArray<Controller *>(n);
  build<<<n / 256, 256>>>(list, deviceArray<char>(sizeof(Controller) * n));
  float *out = deviceArray<float>(n);
  report("devices", out, n, [&] { simulate<<<n / 256, 256>>>(list, 64, out); });
}
