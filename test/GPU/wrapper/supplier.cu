// The other unit of caller.cu.
static __device__ int bias = 5;
static __device__ int twice(int x) { return 2 * x + bias; }
static __device__ int negated(int x) { return -x; }
__device__ int (*table[2])(int) = {twice, negated};

void setBias(int value) { cudaMemcpyToSymbol(bias, &value, sizeof value); }
