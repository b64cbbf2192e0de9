#include "material.h"

#include <cstdio>

int main(int argc, char **argv) {
  Kokkos::ScopeGuard kokkos(argc, argv);
  Material *steel = createElastic(2), *clay = createPlastic(2, 10);

  double total = 0;
  Kokkos::parallel_reduce(
      100, KOKKOS_LAMBDA(int i, double &sum) { sum += (i % 2 ? steel : clay)->stress(i); }, total);
  std::printf("total stress %g, strain %g\n", total, strainAt(steel, 8));

  Kokkos::kokkos_free<Kokkos::SharedSpace>(steel);
  Kokkos::kokkos_free<Kokkos::SharedSpace>(clay);
}
