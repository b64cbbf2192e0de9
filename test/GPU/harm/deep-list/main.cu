// Recursions that all but fill the default stack.
#include "../../check.h"
#include "list.h"
int main() {
  walk(1024);
  return pass();
}
