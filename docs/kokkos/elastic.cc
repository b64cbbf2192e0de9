#include "material.h"

struct Elastic : Material {
  double modulus;
  explicit Elastic(double modulus) : modulus(modulus) {}
  KOKKOS_FUNCTION double stress(double strain) const override { return modulus * strain; }
};

Material *createElastic(double modulus) { return create<Elastic>(modulus); }
