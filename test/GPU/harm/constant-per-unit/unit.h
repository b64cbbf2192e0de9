// As in Kokkos, whose headers give every file a 32 KB constant buffer for launches.
static __constant__ int parameters[8192];
struct Law {
  __device__ virtual int at(int x) const = 0;
};
template <int slope> struct Linear : Law {
  __device__ int at(int x) const override { return slope * x + parameters[8191]; }
};
template <int slope> static __global__ void evaluate(int *out) {
  Linear<slope> linear;
  const Law *volatile law = &linear;
  out[threadIdx.x] = law->at(threadIdx.x) + parameters[threadIdx.x];
}
template <int slope> static void launch(int *out, int offset) {
  cudaMemcpyToSymbol(parameters, &offset, sizeof offset, 8191 * sizeof(int));
  evaluate<slope><<<1, 32>>>(out);
}
void launchSecond(int *out, int offset);
void launchThird(int *out, int offset);
