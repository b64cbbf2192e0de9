// Loops that nvcc unrolls around one large virtual call, with each count of rounds up to 15.

#include "../check.h"

#include <new>

#define BOTH __host__ __device__

struct Mixer {
  BOTH virtual unsigned mix(unsigned value) const = 0;
};

template <unsigned factor> struct Rounds : Mixer {
  BOTH unsigned mix(unsigned value) const override {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int round = 0; round < 80; ++round)
      value = (value ^ value >> 13) * factor;
    return value;
  }
};

struct Mixers {
  alignas(Mixer) char room[2][sizeof(Mixer)];

  BOTH void build() {
    new (room[0]) Rounds<0x9e3779b1>();
    new (room[1]) Rounds<0x85ebca6b>();
  }
  BOTH const Mixer *at(unsigned index) const {
    return __builtin_launder(reinterpret_cast<const Mixer *>(room[index % 2]));
  }

  BOTH int oneObject(int thread) const {
    unsigned value = thread + 1, sum = 0;
    const Mixer *mixer = at(thread / 16);
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int round = 0; round < thread % 16; ++round)
      sum += value = mixer->mix(value + round);
    return sum;
  }

  BOTH int skipping(int thread) const {
    unsigned sum = 0;
    for (int row = 0; row < thread / 16; ++row)
      for (int column = row; column <= thread % 16; ++column) {
        if (column == thread % 5)
          continue;
        sum += at(row + column)->mix(sum + column);
      }
    return sum;
  }
};

__global__ void build(Mixers *mixers) { mixers->build(); }
__global__ void oneObject(const Mixers *mixers, int *out) {
  out[threadIdx.x] = mixers->oneObject(threadIdx.x);
}
__global__ void skipping(const Mixers *mixers, int *out) {
  out[threadIdx.x] = mixers->skipping(threadIdx.x);
}

int main() {
  constexpr int threadCount = 64;
  static Mixers onHost;
  onHost.build();
  Mixers *mixers = deviceArray<Mixers>(1);
  int *out = deviceArray<int>(threadCount);
  build<<<1, 1>>>(mixers);
  oneObject<<<1, threadCount>>>(mixers, out);
  expect("one object", out, threadCount, [](int thread) { return onHost.oneObject(thread); });
  skipping<<<1, threadCount>>>(mixers, out);
  expect("skipping", out, threadCount, [](int thread) { return onHost.skipping(thread); });
  return pass();
}
