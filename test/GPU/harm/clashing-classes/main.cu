// Classes and inline functions of one name, with other code or other flags in each file.
#include "../../check.h"
#define AREA 10
#include "unit.h"
int main() {
  run(10);
  runFast();
  runDebug();
  return pass();
}
