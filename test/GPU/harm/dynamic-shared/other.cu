extern __shared__ __align__(1024) int tiles[];
static __device__ int bias = 7;
__device__ int biased(int x) { return x + bias; }
__device__ int buffered(int x) {
  __shared__ int buffer[32];
  buffer[threadIdx.x] = x;
  __syncthreads();
  return buffer[x];
}
using Op = int (*)(int);
__global__ void chooseOther(Op *op, int which) { *op = which ? buffered : biased; }
__global__ void apply(const Op *op, int *out) {
  tiles[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = (*op)(tiles[threadIdx.x]) + __cvta_generic_to_shared(tiles) % 1024;
}
void runOther(Op *op, int *out) {
  chooseOther<<<1, 1>>>(op, 0);
  apply<<<1, 32, 128>>>(op, out);
}
