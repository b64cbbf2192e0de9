// What each side uses for itself. It is all static, so that each uses its own CUDA runtime.

#pragma once

#include "../check.h"

#include <new>

#define HD __host__ __device__
#define EXPECT(got, wanted) same(__FILE__ ": " #got, __LINE__, got, wanted)

template <class T, class... Arguments> static T *inManagedMemory(Arguments... arguments) {
  void *place;
  CK(cudaMallocManaged(&place, sizeof(T)));
  return new (place) T(arguments...);
}

/// Runs a kernel on one thread, and returns what it stores through its first parameter.
template <class T, class... Parameters, class... Arguments>
static T run(void (*kernel)(T *, Parameters...), Arguments... arguments) {
  T *result = inManagedMemory<T>();
  kernel<<<1, 1>>>(result, arguments...);
  SYNC();
  return *result;
}

template <class T> static T readSymbol(const T &symbol) {
  T value;
  CK(cudaMemcpyFromSymbol(&value, symbol, sizeof value));
  return value;
}

template <class T> static void writeSymbol(const T &symbol, T value) {
  CK(cudaMemcpyToSymbol(symbol, &value, sizeof value));
}
