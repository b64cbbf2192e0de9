// Pointers and objects go from each unit to each other one.
#include "expect.h"
#include "units.h"

// nvlink takes no second definition.
#ifndef __CUDACC_RDC__
__attribute__((weak)) __host__ __device__ int replaced(int) { return 0; }
#endif

int main() {
  Unit units[] = {unit1(), unit2()};
  units[0].setGain(10);
  units[1].setGain(20);
  for (int from = 1; from <= 2; ++from)
    for (const Unit &to : units) {
      const Unit &maker = units[from - 1];
      EXPECT(to.evaluate(maker.buildOnDevice()), 110 * from);
      EXPECT(to.call(maker.takeOnDevice(0)), 120 * from);
      EXPECT(to.call(maker.takenOnHost), 2 + 100 * from);
      EXPECT(maker.takeOnDevice(1) == everywhere, 1);
      EXPECT(to.call(takeInPlainCxx()), 6);
      EXPECT(to.call(replaced), 7);
      EXPECT(to.evaluate(upload(buildInPlainCxx())), 2);
    }
}
