// An ordinary C++ layout, with no -rdc: declarations in a header, definitions in another file,
// direct calls to them.
#include "../../check.h"
#include "spring.h"
__global__ void pull(int *out) {
  Spring spring(4);
  out[threadIdx.x] = damp(spring.at(threadIdx.x));
}
int main() {
  int *out = deviceArray<int>(32);
  pull<<<1, 32>>>(out);
  expect("force", out, 32, [](int i) { return -2 * i; });
  return pass();
}
