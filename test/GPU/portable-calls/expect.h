#pragma once

#include "../check.h"

#define EXPECT(got, wanted) same(__FILE__ ": " #got, __LINE__, got, wanted)

template <class T> T *upload(const T &value) { return upload(&value, 1); }

template <class T> struct Same {
  using Type = T;
};

/// Runs a kernel on one thread, and returns what it stores through its first parameter.
template <class T, class... Parameters>
T run(void (*kernel)(T *, Parameters...), typename Same<Parameters>::Type... arguments) {
  T result{}, *place = upload(result);
  void *list[] = {&place, &arguments...};
  EXPECT(cudaLaunchKernel((const void *)kernel, 1, 1, list, 0, nullptr), cudaSuccess);
  EXPECT(cudaMemcpy(&result, place, sizeof result, cudaMemcpyDeviceToHost), cudaSuccess);
  return result;
}
