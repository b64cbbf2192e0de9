// Recursions that all but fill the default stack.
#include "../../check.h"
#include "list.h"
int main() {
  walk(63, 0);
  walk(0, 31);
  return pass();
}
