// Recursions that all but fill a stack whose size the program chose.
#include "../../check.h"
#include "../deep-list/list.h"
int main() {
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
  walk(8192);
  return pass();
}
