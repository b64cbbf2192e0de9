// ptxas rejects a function whose result has no size, so it exists only where it is inlined. That
// costs the unit none of the functions that only the host names.
//
// RUN: ptxopt-nvcc -arch=sm_90 -Xptxas -pass=portable-calls %s -o %t 2>&1 | count 0
// RUN: %{joint-ptx} %t | grep 'call.*twice'

struct Nothing {
  int none[0];
};
inline __host__ __device__ Nothing nothing(int *x) {
  ++*x;
  return {};
}
static __device__ int twice(int x) {
  nothing(&x);
  return 2 * x;
}
__global__ void call(int (*f)(int), int *x) { *x = f(*x); }

int main() { call<<<1, 1>>>(twice, nullptr); }
