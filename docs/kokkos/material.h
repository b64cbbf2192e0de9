#pragma once

#include <Kokkos_Core.hpp>

struct Material {
  KOKKOS_FUNCTION virtual double stress(double strain) const = 0;
};

/// Builds an object on the host, in memory that the device can read too.
template <class T, class... Arguments> Material *create(Arguments... arguments) {
  return new (Kokkos::kokkos_malloc<Kokkos::SharedSpace>(sizeof(T))) T(arguments...);
}

Material *createElastic(double modulus);
Material *createPlastic(double modulus, double yield);
/// The strain at which the material's stress reaches `limit`, to a tenth.
double strainAt(const Material *material, double limit);
