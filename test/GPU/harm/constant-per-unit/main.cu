// Three files, each with half of a module's constant memory and a virtual call.
#include "../../check.h"
#include "unit.h"
int main() {
  int *out = deviceArray<int>(32);
  launch<1>(out, 10);
  expect("first", out, 32, [](int i) { return i + 10; });
  launchSecond(out, 20);
  expect("second", out, 32, [](int i) { return 2 * i + 20; });
  launchThird(out, 30);
  expect("third", out, 32, [](int i) { return 3 * i + 30; });
  return pass();
}
