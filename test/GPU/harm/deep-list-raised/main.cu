// A recursion that all but fills a stack whose size the program chose.
#include "../../check.h"
#include "../deep-list/list.h"
int main() {
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
  walk(510, 0);
  return pass();
}
