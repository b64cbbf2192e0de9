#pragma once

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define EXPECT(got, wanted) expectEqual(got, wanted, #got, __FILE__, __LINE__)

inline void expectEqual(long got, long wanted, const char *what, const char *file, int line) {
  if (got == wanted)
    return;
  std::printf("FAIL %s:%d: %s is %ld, not %ld\n", file, line, what, got, wanted);
  std::exit(1);
}

template <class T> T *upload(const T &value) {
  void *copy = nullptr;
  EXPECT(cudaMalloc(&copy, sizeof value), cudaSuccess);
  EXPECT(cudaMemcpy(copy, &value, sizeof value, cudaMemcpyHostToDevice), cudaSuccess);
  return static_cast<T *>(copy);
}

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
