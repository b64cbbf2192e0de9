// nvcc: -rdc=true
// nvlink leaves null in the table if it takes another unit's copy of `next`.

#include "../../check.h"
#include "op.h"

__constant__ Op table[] = {nullptr, next};
__global__ void apply(int which, int *out) { out[threadIdx.x] = table[which](threadIdx.x); }

int main() {
  int *out = deviceArray<int>(32);
  apply<<<1, 32>>>(1, out);
  expect("next", out, 32, [](int i) { return i + 1; });
  return pass();
}
