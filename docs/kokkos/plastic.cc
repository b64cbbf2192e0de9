#include "material.h"

struct Plastic : Material {
  double modulus, yield;
  Plastic(double modulus, double yield) : modulus(modulus), yield(yield) {}
  KOKKOS_FUNCTION double stress(double strain) const override {
    return Kokkos::min(modulus * strain, yield);
  }
};

Material *createPlastic(double modulus, double yield) { return create<Plastic>(modulus, yield); }

double strainAt(const Material *material, double limit) {
  int steps = 0;
  Kokkos::parallel_reduce(
      100, KOKKOS_LAMBDA(int i, int &below) { below += material->stress(i / 10.0) < limit; },
      steps);
  return steps / 10.0;
}
