static __device__ int twice(int x) { return 2 * x; }
__global__ void apply(int (*f)(int), int *x) { *x = f(*x); }
void launch(int *x) { apply<<<1, 1>>>(twice, x); }
