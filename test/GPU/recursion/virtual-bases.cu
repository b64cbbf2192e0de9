// Members of classes with virtual bases, where the vtable that led to one does not tell it all.

#include "../check.h"

#include <new>

#define BOTH __host__ __device__
#define APART __attribute__((noinline)) BOTH

// Returned through memory, so its address comes before `this`. It has a vtable pointer too.
struct Receipt {
  unsigned total;
  BOTH Receipt(unsigned total) : total(total) {}
  BOTH virtual unsigned tax() const { return total / 8; }
};
APART unsigned taxOf(const Receipt &receipt) { return receipt.tax(); }

// Nearly empty, so it shares the vtable pointer of one class, and leaves null slots in the others.
struct Named {
  BOTH virtual unsigned name() { return 1; }
};
APART unsigned nameOf(Named *named) { return named->name(); }

struct Vehicle : virtual Named {
  unsigned mass = 3, *log;
  BOTH Vehicle(unsigned *log) : log(log) {}
  BOTH virtual ~Vehicle() { note(nameOf(this)); }
  BOTH void note(unsigned value) { *log = 31 * *log + value; }
  BOTH virtual unsigned effort() { return mass; }
  BOTH virtual unsigned ticket() = 0;
};
APART unsigned effortOf(Vehicle *vehicle) { return vehicle->effort(); }

struct Horn {
  BOTH virtual unsigned honk() { return 2; }
};
struct Meter {
  BOTH virtual unsigned read() { return 4; }
};
APART unsigned readingOf(Meter *meter) { return meter->read(); }

struct Car;
APART void rebuild(Car *car, unsigned kind);

// While a Car is built as a base, its Meter points into the vtable of a complete Car.
struct Car : Horn, Meter, virtual Vehicle {
  APART Car(unsigned *log) : Vehicle(log) { note(effortOf(this) + 100 * readingOf(this)); }
  APART ~Car() override { note(effortOf(this) + 100 * readingOf(this)); }
  BOTH unsigned name() override { return 5 + mass; }
  BOTH unsigned read() override { return 7 * mass; }

  BOTH virtual unsigned trade(unsigned kind) {
    unsigned before = effort();
    rebuild(this, kind);
    return 100 * before + __builtin_launder(this)->effort();
  }
  BOTH virtual unsigned tradeOften(unsigned count) {
    unsigned sum = 0;
#pragma unroll 1
    for (unsigned kind = 0; kind < count; ++kind) {
      sum = 31 * sum + __builtin_launder(this)->effort();
      rebuild(this, kind);
    }
    return sum;
  }
  APART virtual unsigned tow(Car *other, unsigned count) {
    unsigned own = mass + honk();
    return count ? own ^ 31 * other->Car::tow(this, count - 1) : own;
  }
  BOTH virtual Receipt bill() {
    Receipt receipt(80 * effort());
    receipt.total += taxOf(receipt) + name();
    return receipt;
  }
  // All classes must draw from one counter.
  APART unsigned ticket() override {
#ifdef __CUDA_ARCH__
    __shared__ unsigned drawn[32];
    unsigned &count = drawn[threadIdx.x];
#else
    static unsigned count;
#endif
    return count = honk() == 2 ? mass : 3 * count + mass;
  }
};

struct Cooled : virtual Named, virtual Vehicle {
  unsigned cooling[3] = {11, 13, 17};
  APART Cooled(unsigned *log) : Vehicle(log) { note(effortOf(this)); }
  BOTH unsigned effort() override { return mass + cooling[1]; }
};

struct Van : Car, Cooled {
  BOTH Van(unsigned *log) : Vehicle(log), Car(log), Cooled(log) { mass = 19; }
  BOTH unsigned honk() override { return 23; }
};

struct Truck : Car {
  unsigned load[6] = {29, 31, 37, 41, 43, 47};
  BOTH Truck(unsigned *log) : Vehicle(log), Car(log) { mass = 53; }
  BOTH unsigned honk() override { return 59; }
  BOTH unsigned effort() override { return mass + load[2]; }
};

constexpr int kindCount = 3, threadCount = 27;

struct Garage {
  alignas(Van) char places[2][128];
  unsigned log;
};

APART Car *build(void *place, unsigned kind, unsigned *log) {
  switch (kind % kindCount) {
  case 0:
    return new (place) Car(log);
  case 1:
    return new (place) Van(log);
  default:
    return new (place) Truck(log);
  }
}

APART void rebuild(Car *car, unsigned kind) {
  unsigned *log = car->log;
  car->~Car();
  build(car, kind, log);
}

BOTH int travel(Garage &garage, unsigned thread) {
  garage.log = 0;
  Car *car = build(garage.places[0], 0, &garage.log);
  Car *other = build(garage.places[1], thread, &garage.log);
  car->note(car->ticket());
  car->note(other->ticket());
  car->note(other->tow(car, thread % 4));
  car->note(taxOf(other->bill()) + nameOf(other));
  car->note(other->trade(thread / kindCount));
  car->note(__builtin_launder(other)->tradeOften(thread % 5));
  return garage.log;
}

__global__ void run(Garage *garages, int *out) {
  out[threadIdx.x] = travel(garages[threadIdx.x], threadIdx.x);
}

int main() {
  static Garage onHost;
  int *out = deviceArray<int>(threadCount);
  run<<<1, threadCount>>>(deviceArray<Garage>(threadCount), out);
  expect("travel", out, threadCount, [](int thread) { return travel(onHost, thread); });
  return pass();
}
