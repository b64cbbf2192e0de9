// A down-cast and a cross-cast in a kernel, on objects that the host built.
#include "../../check.h"
struct Body {
  __host__ __device__ virtual int mass() const { return 1; }
};
struct Charged {
  int charge = -3;
  __host__ __device__ virtual int sign() const { return charge < 0 ? -1 : 1; }
};
struct Ion : Body, Charged {
  int level = 7;
};
__global__ void inspect(const Body *body, int *out) {
  const Ion *ion = dynamic_cast<const Ion *>(body);
  const Charged *charged = dynamic_cast<const Charged *>(body);
  out[0] = ion ? ion->level : 0;
  out[1] = charged ? charged->charge : 0;
}
int main() {
  Body body;
  Ion ion;
  int *out = deviceArray<int>(2);
  inspect<<<1, 1>>>(upload(&ion, 1), out);
  expect("ion", out, 2, [](int i) { return i ? -3 : 7; });
  inspect<<<1, 1>>>(upload(&body, 1), out);
  expect("body", out, 2, [](int) { return 0; });
  return pass();
}
