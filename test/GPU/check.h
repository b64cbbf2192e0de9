// For the self-checking programs of the GPU tests. A failure prints "FAIL ..." and exits with 1.

#pragma once

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CHECK(condition)                                                                           \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      std::printf("%s:%d: FAIL: %s\n", __FILE__, __LINE__, #condition);                            \
      std::exit(1);                                                                                \
    }                                                                                              \
  } while (false)

[[noreturn]] inline void fail(const char *what, cudaError_t e) {
  std::printf("FAIL %s: %s (%s)\n", what, cudaGetErrorName(e), cudaGetErrorString(e));
  std::exit(1);
}
#define CK(call)                                                                                   \
  do {                                                                                             \
    cudaError_t e_ = (call);                                                                       \
    if (e_ != cudaSuccess)                                                                         \
      fail(#call, e_);                                                                             \
  } while (0)
#define SYNC()                                                                                     \
  do {                                                                                             \
    CK(cudaGetLastError());                                                                        \
    CK(cudaDeviceSynchronize());                                                                   \
  } while (0)

// Device array filled with 0xff bytes, so a kernel that did nothing cannot pass.
template <class T> T *deviceArray(int n) {
  T *p;
  CK(cudaMalloc(&p, n * sizeof(T)));
  CK(cudaMemset(p, 0xff, n * sizeof(T)));
  return p;
}
template <class T> T *upload(const T *host, int n) {
  T *p = deviceArray<T>(n);
  CK(cudaMemcpy(p, host, n * sizeof(T), cudaMemcpyHostToDevice));
  return p;
}
inline void same(const char *what, int i, long long got, long long want) {
  if (got == want)
    return;
  std::printf("FAIL %s[%d]: got %lld, want %lld (%s)\n", what, i, got, want,
              cudaGetErrorName(cudaGetLastError()));
  std::exit(1);
}
// Compares n ints on the device with want(i).
template <class F> void expect(const char *what, const int *dev, int n, F want) {
  SYNC();
  for (int i = 0; i < n; ++i) {
    int got;
    CK(cudaMemcpy(&got, dev + i, sizeof got, cudaMemcpyDeviceToHost));
    same(what, i, got, want(i));
  }
}
inline int pass() {
  std::puts("PASS");
  return 0;
}
