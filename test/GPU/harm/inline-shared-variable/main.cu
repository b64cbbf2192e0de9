// A kernel writes a shared array that an inline function, called through a pointer, reads. Two
// files do so.
#include "../../check.h"
#include "tile.h"
__global__ void first(int *out, int which) { out[threadIdx.x] = fillAndRead(100, which); }
int main() {
  int *out = deviceArray<int>(32);
  first<<<1, 32>>>(out, 1);
  expect("first", out, 32, [](int i) { return 100 + (i + 1) % 32; });
  runOther(out, 1);
  expect("second", out, 32, [](int i) { return 500 + (i + 1) % 32; });
  return pass();
}
