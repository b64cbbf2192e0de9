#pragma once

// Keeps 48 doubles alive, so its caller needs far more than 64 registers.
__device__ __forceinline__ int relaxInRegisters(int rounds) {
  double v[48], sum = 0;
#pragma unroll
  for (int i = 0; i < 48; ++i)
    v[i] = rounds + i;
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int i = 0; i < 48; ++i)
      v[i] = v[i] * v[(i + 7) % 48] + 1;
#pragma unroll
  for (int i = 0; i < 48; ++i)
    sum += v[i];
  return sum;
}
