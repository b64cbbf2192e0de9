// The kernel-address case, with an entry point that a library can hold.

#define main runCase
#include "../cases/kernel-address/main.cu"

extern "C" int entry() { return runCase(); }
