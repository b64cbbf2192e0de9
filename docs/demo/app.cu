#include <cstdio>

__host__ __device__ int triple(int x) { return 3 * x; }
__global__ void apply(int (*f)(int)) { printf("%d\n", f(14)); }

int main() {
  apply<<<1, 1>>>(triple);
  puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
