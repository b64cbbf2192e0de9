#pragma once

using Op = int (*)(int);

struct Model {
  __device__ virtual int value(int x) const = 0;
};

inline __device__ int *tile() {
  __shared__ int cells[32];
  return cells;
}
/// Each unit's copy is compiled with other flags, and reads what the calling kernel wrote.
inline __device__ int everywhere(int x) { return tile()[x] + int(__sinf(0) / (x + 3.f)); }

enum Kind { Stateless, Stateful, Everywhere, FromTable, ReadsTile };

/// What one copy of unit.cu offers.
struct Unit {
  void (*setGain)(int);
  Op (*take)(Kind);
  Model *(*build)();
  int (*call)(Op);
  int (*evaluate)(const Model *);
  int (*calls)();
};
Unit unit1(), unit2(), unit3();
