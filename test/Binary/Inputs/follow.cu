// Stands between a program and the CUDA runtime, through the linker's --wrap, and writes each fat
// binary that the program registers to standard output. It is plain C.

#include <stdint.h>
#include <stdio.h>

struct Wrapper {
  uint32_t magic, version;
  const uint64_t *fatbin;
};

void **__real___cudaRegisterFatBinary(struct Wrapper *);

void **__wrap___cudaRegisterFatBinary(struct Wrapper *wrapper) {
  fwrite(wrapper->fatbin, 1, 16 + wrapper->fatbin[1], stdout);
#ifdef WITH_RUNTIME
  return __real___cudaRegisterFatBinary(wrapper);
#else
  return NULL;
#endif
}
