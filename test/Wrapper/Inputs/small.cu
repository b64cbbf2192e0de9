// Uses no header, so that it compiles quickly.
static __device__ int onlyHostNamesMe(int x) { return x + 1; }
int (*pointer)(int) = onlyHostNamesMe;
__global__ void kernel(int *out) { *out = 7; }
