// Small integers stand for "default", "ignore" and "hold", as SIG_DFL, SIG_IGN and SIG_HOLD do. No
// function has such an address.
#include "../../check.h"
using Handler = int (*)(int);
__device__ int negate(int x) { return -x; }
__device__ int square(int x) { return x * x; }
__global__ void install(Handler *handlers) {
  for (long i = 0; i < 3; ++i)
    handlers[i] = reinterpret_cast<Handler>(i);
  handlers[3] = negate;
  handlers[4] = square;
}
__global__ void raise(const Handler *handlers, int *out) {
  Handler handler = handlers[threadIdx.x];
  if (!handler)
    out[threadIdx.x] = 100;
  else if (handler == reinterpret_cast<Handler>(1))
    out[threadIdx.x] = 101;
  else if (handler == reinterpret_cast<Handler>(2))
    out[threadIdx.x] = 102;
  else
    out[threadIdx.x] = handler(7);
}
int main() {
  Handler *handlers = deviceArray<Handler>(5);
  int *out = deviceArray<int>(5);
  install<<<1, 1>>>(handlers);
  raise<<<1, 5>>>(handlers, out);
  expect("handler", out, 5, [](int i) { return i < 3 ? 100 + i : i == 3 ? -7 : 49; });
  return pass();
}
