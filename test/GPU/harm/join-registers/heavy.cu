__device__ int relax(int rounds) {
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
__device__ int (*solver)(int) = relax;
__global__ void narrow(int *out) { *out = solver(threadIdx.x); }
void runHeavy(int *out) { narrow<<<1, 1>>>(out); }
