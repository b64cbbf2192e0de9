// Arrays on the stack of a recursion: those that its levels can share, and those that they cannot.

#include "../check.h"

#define BOTH __host__ __device__

BOTH inline unsigned shuffle(unsigned (&cells)[8], unsigned seed) {
  for (unsigned &cell : cells)
    cell = seed = seed * 1664525 + 1013904223;
  cells[seed % 8] ^= cells[seed / 8 % 8] >> 3;
  return cells[seed / 64 % 8];
}

struct Texture {
  BOTH virtual unsigned at(unsigned place) const = 0;
};
struct Noise : Texture {
  BOTH unsigned at(unsigned place) const override {
    unsigned cells[8];
    return shuffle(cells, place);
  }
};
// It is done with its array before the call.
struct Checker : Texture {
  const Texture *even, *odd;
  BOTH Checker(const Texture *even, const Texture *odd) : even(even), odd(odd) {}
  BOTH unsigned at(unsigned place) const override {
    unsigned cells[8];
    return (shuffle(cells, place) & 32 ? odd : even)->at(place + 1);
  }
};

// These do not recurse, so their arrays end before the next level begins.
struct Material {
  BOTH virtual unsigned scatter(unsigned ray, unsigned &colour) const = 0;
};
struct Painted : Material {
  const Texture *texture;
  BOTH explicit Painted(const Texture *texture) : texture(texture) {}
  BOTH unsigned scatter(unsigned ray, unsigned &colour) const override {
    unsigned cells[8];
    colour = texture->at(shuffle(cells, ray));
    return cells[colour % 8];
  }
};
struct Mirror : Material {
  BOTH unsigned scatter(unsigned ray, unsigned &colour) const override { return colour = ~ray; }
};

// Its own array outlasts the call.
BOTH unsigned trace(const Material *const *materials, unsigned ray, unsigned depth) {
  unsigned cells[8], colour, sum = shuffle(cells, ray);
  for (unsigned bounce = 0; bounce < depth; ++bounce) {
    unsigned next = materials[sum / 16 % 2]->scatter(sum, colour);
    sum = 3 * sum + trace(materials, next, depth - 1 - bounce) + colour;
    sum += cells[sum % 8];
  }
  return sum;
}

BOTH void build(const Material **materials) {
  const Texture *noise = new Noise;
  materials[0] = new Painted(new Checker(noise, new Checker(new Checker(noise, noise), noise)));
  materials[1] = new Mirror;
}

__global__ void prepare(const Material **materials) { build(materials); }
__global__ void render(const Material *const *materials, int *out) {
  out[threadIdx.x] = trace(materials, threadIdx.x, threadIdx.x % 5) % 1000003;
}

int main() {
  constexpr int threadCount = 64;
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  const Material *onHost[2], **materials = deviceArray<const Material *>(2);
  build(onHost);
  int *out = deviceArray<int>(threadCount);
  prepare<<<1, 1>>>(materials);
  render<<<1, threadCount>>>(materials, out);
  expect("colours", out, threadCount,
         [&](int thread) { return trace(onHost, thread, thread % 5) % 1000003; });
  return pass();
}
