// The kernel reaches a recursion through functions that make no indirect call themselves.

#include "../check.h"

#define BOTH __host__ __device__

struct Price {
  BOTH virtual int of(int units) const { return 3 * units; }
};

BOTH __noinline__ int quote(const Price *price, int units) {
  return units > 0 ? price->of(units) : 1;
}

struct Split : Price {
  const Price *inner;
  BOTH int of(int units) const override {
    return 2 * quote(inner, units / 3) + quote(inner, units - 5);
  }
};

BOTH __noinline__ int bill(const Price *price, int customer) {
  int total = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int day = 0; day < 4 && total < 900; ++day)
    total += quote(price, customer + day);
  return total;
}

BOTH __noinline__ int cheaper(const Price *a, const Price *b, int customer) {
  int first = bill(a, customer), second = bill(b, customer);
  return first < second ? first : second;
}

struct Offers {
  Price flat;
  Split splits[4];

  BOTH void link() {
    for (int index = 0; index < 4; ++index)
      splits[index].inner = index ? &splits[index - 1] : &flat;
  }
  BOTH int best(int customer) const {
    return cheaper(&splits[customer % 4], &splits[customer / 4 % 4], customer);
  }
};

__global__ void build(Offers **offers) { (*offers = new Offers)->link(); }
__global__ void shop(Offers *const *offers, int *out) {
  out[threadIdx.x] = (*offers)->best(threadIdx.x);
}

int main() {
  constexpr int threadCount = 64;
  static Offers onHost;
  onHost.link();
  Offers **offers = deviceArray<Offers *>(1);
  int *out = deviceArray<int>(threadCount);
  build<<<1, 1>>>(offers);
  shop<<<1, threadCount>>>(offers, out);
  expect("shop", out, threadCount, [](int customer) { return onHost.best(customer); });
  return pass();
}
