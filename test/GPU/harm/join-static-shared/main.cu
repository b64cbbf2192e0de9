// Two files that exchange no pointer, each within its own budget of shared memory.
#include "../../check.h"
#include "staged.h"
int main() {
  int *out = deviceArray<int>(32);
  reverse<100><<<1, 32>>>(out);
  expect("main", out, 32, [](int i) { return 131 - i; });
  runOther(out);
  expect("other", out, 32, [](int i) { return 231 - i; });
  return pass();
}
