// Three recursions, each of which leads into the next, below a loop that nvcc unrolls. Each keeps
// objects on its stack, and makes real calls whose arguments and frames need stack too.

#include "../check.h"

#define BOTH __host__ __device__
#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll 4")
#else
#define UNROLL
#endif

struct Wide {
  unsigned words[40];
};

BOTH __noinline__ unsigned scramble(Wide wide, unsigned seed) {
  for (unsigned step = 0; step < seed % 5; ++step)
    wide.words[(seed + step) % 40] += wide.words[seed * step % 40];
  return wide.words[seed % 40] * 31 + wide.words[39];
}

BOTH unsigned mix(unsigned seed) {
  Wide wide = {};
  wide.words[3] = seed;
  wide.words[39] = seed >> 3;
  return seed % 3 ? seed * 2654435761U >> 7 : scramble(wide, seed);
}

struct Texture {
  BOTH virtual unsigned at(unsigned place) const = 0;
};
struct Noise : Texture {
  BOTH unsigned at(unsigned place) const override { return mix(place); }
};
struct Blend : Texture {
  const Texture *first, *second;
  BOTH Blend(const Texture *first, const Texture *second) : first(first), second(second) {}
  BOTH unsigned at(unsigned place) const override {
    alignas(16) unsigned weights[4] = {place, place >> 1, 3, place ^ 9};
    weights[place % 4] += first->at(place + 1);
    return place % 5 ? weights[place / 4 % 4] + 7 * second->at(place / 2) + weights[place % 3] : 1;
  }
};

struct Hits {
  unsigned values[5] = {}, count = 0;
};
struct Solid {
  BOTH virtual void cross(unsigned ray, Hits &hits) const = 0;
};
struct Ball : Solid {
  const Texture *texture;
  BOTH explicit Ball(const Texture *texture) : texture(texture) {}
  BOTH void cross(unsigned ray, Hits &hits) const override {
    hits.values[hits.count++ % 3] += texture->at(ray);
  }
};
struct Pair : Solid {
  const Solid *left, *right;
  BOTH Pair(const Solid *left, const Solid *right) : left(left), right(right) {}
  BOTH void cross(unsigned ray, Hits &hits) const override {
    Hits own;
    left->cross(ray, own);
    if (mix(own.values[0] + ray) % 4)
      right->cross(ray + 5, own);
    hits.values[hits.count++ % 3] ^= own.values[ray % 3] + own.values[0];
  }
};

BOTH unsigned trace(const Solid *world, unsigned ray, unsigned depth) {
  Hits hits;
  world->cross(ray, hits);
  unsigned kept = mix(ray), sum = hits.values[0];
  if (depth && sum % 3)
    sum += 3 * trace(world, sum, depth - 1);
  // What the frame saved for the first call must outlast this loop, for the second.
  world->cross(sum, hits);
  if (depth > 1 && hits.values[1] % 2)
    sum ^= trace(world, kept, depth - 2);
  return sum + kept + hits.values[ray % 3];
}

BOTH const Solid *makeWorld() {
  const Texture *noise = new Noise, *blend = new Blend(new Blend(noise, noise), noise);
  const Solid *plain = new Ball(noise), *painted = new Ball(new Blend(noise, blend));
  return new Pair(new Pair(painted, plain), new Pair(plain, new Pair(plain, painted)));
}

BOTH int sample(const Solid *world, unsigned thread, unsigned count) {
  unsigned sum = 0;
  UNROLL
  for (unsigned index = 0; index < count + thread % 3; ++index)
    sum = 5 * sum + trace(world, thread * 77 + index, thread % 4);
  return sum % 1000003;
}

__global__ void build(const Solid **world) { *world = makeWorld(); }
__global__ void render(const Solid *const *world, unsigned count, int *out) {
  out[threadIdx.x] = sample(*world, threadIdx.x, count);
}

int main() {
  constexpr int threadCount = 64, sampleCount = 4;
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
  const Solid *onHost = makeWorld(), **world = deviceArray<const Solid *>(1);
  int *out = deviceArray<int>(threadCount);
  build<<<1, 1>>>(world);
  render<<<1, threadCount>>>(world, sampleCount, out);
  expect("samples", out, threadCount,
         [&](int thread) { return sample(onHost, thread, sampleCount); });
  return pass();
}
