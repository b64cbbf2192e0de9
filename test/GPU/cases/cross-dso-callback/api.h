#pragma once
using Callback = int (*)(int);
enum Kind { Leaf, UsesConstant, UsesGlobal, ManyRegisters, Kinds };
Callback modelCallback(int kind);              // libmodel.so
void solve(Callback f, int *out, int threads); // libsolver.so

// Keeps 48 values live through a loop whose trip count is only known at run time.
__host__ __device__ inline int churn(int x) {
  unsigned v[48];
#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif
  UNROLL for (int j = 0; j < 48; ++j) v[j] = x * 31u + j;
  for (int round = 0; round < 2 + (x & 3); ++round) {
    UNROLL for (int j = 0; j < 48; ++j) v[j] = v[j] * v[(j + 7) % 48] + 12345u;
  }
  unsigned sum = 0;
  UNROLL for (int j = 0; j < 48; ++j) sum = sum * 33u + v[j];
  return int(sum >> 1);
}
