// Inlining lets ptxas keep far more values in registers. The launch of 1024 threads must still fit.
#include "../../check.h"
template <int from> __device__ double weigh(const double *__restrict__ weights, double x) {
#pragma unroll
  for (int i = from; i < from + 8; ++i)
    x = x * __ldg(weights + i) + 1;
  return x;
}
using Stage = double (*)(const double *, double);
__constant__ Stage stages[] = {weigh<0>, weigh<1>};
__global__ void filter(const double *__restrict__ weights, int *out, int which, int rounds) {
  Stage stage = stages[which];
  double x = threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int part = 0; part < 5; ++part)
      x = stage(weights + threadIdx.x % 2 + 8 * part, x);
  out[threadIdx.x] = x;
}
int main() {
  double weights[48];
  for (double &weight : weights)
    weight = 1;
  int *out = deviceArray<int>(1024);
  filter<<<1, 1024>>>(upload(weights, 48), out, 1, 3);
  expect("filter", out, 1024, [](int i) { return i + 120; });
  return pass();
}
