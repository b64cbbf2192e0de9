// For the self-checking programs of the GPU tests.

#pragma once

#include <cstdio>
#include <cstdlib>

#define CHECK(condition)                                                                           \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      std::printf("%s:%d: FAIL: %s\n", __FILE__, __LINE__, #condition);                            \
      std::exit(1);                                                                                \
    }                                                                                              \
  } while (false)
