// Pointers to members of a stack object: plain ones, virtual ones, and those with an offset.

#include "../check.h"

#define BOTH __host__ __device__

struct Engine {
  unsigned fuel = 50;
  BOTH unsigned burn(unsigned amount) { return fuel -= amount; }
  BOTH virtual unsigned rev(unsigned amount) { return fuel += amount; }
};

struct Radio {
  unsigned channel = 3;
  BOTH unsigned tune(unsigned step) { return channel = 5 * channel + step; }
  BOTH virtual unsigned scan(unsigned step) { return channel ^= step; }
};

struct Car : Engine, Radio {
  unsigned distance = 0;
  BOTH unsigned drive(unsigned more) { return distance += more + fuel + channel; }
  BOTH unsigned scan(unsigned step) override { return channel += distance + step; }
};

using Action = unsigned (Car::*)(unsigned);
constexpr int actionCount = 5, threadCount = 64;

BOTH void list(Action *actions) {
  actions[0] = &Car::drive;
  actions[1] = &Engine::burn;
  actions[2] = &Radio::tune;
  actions[3] = &Engine::rev;
  actions[4] = &Radio::scan;
}

BOTH int travel(const Action *actions, unsigned thread) {
  Car car;
  unsigned sum = 0;
  for (unsigned step = 0; step < thread % 11; ++step)
    sum = 31 * sum + (car.*actions[(thread + step * step) % actionCount])(step) + car.channel++;
  return sum + car.fuel + 7 * car.distance;
}

__global__ void prepare(Action *actions) { list(actions); }
__global__ void run(const Action *actions, int *out) {
  out[threadIdx.x] = travel(actions, threadIdx.x);
}

int main() {
  static Action onHost[actionCount];
  list(onHost);
  Action *actions = deviceArray<Action>(actionCount);
  int *out = deviceArray<int>(threadCount);
  prepare<<<1, 1>>>(actions);
  run<<<1, threadCount>>>(actions, out);
  expect("travel", out, threadCount, [](int thread) { return travel(onHost, thread); });
  return pass();
}
