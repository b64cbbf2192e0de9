// Loops that nvcc unrolls around calls into a recursion, which itself leads into a second one. Each
// path is compared with the host's.

#include "../check.h"

#include <new>

#define BOTH __host__ __device__

struct Record {
  unsigned depth, colour;
};

struct Surface {
  const Surface *left, *right;
  unsigned key;
  BOTH virtual bool meet(unsigned ray, Record &record) const = 0;
  BOTH virtual unsigned size(unsigned scale) const = 0;
  BOTH virtual unsigned scatter(const Record &record) const { return record.depth * key + 1; }
};

struct Ball : Surface {
  BOTH bool meet(unsigned ray, Record &record) const override {
    record = {(ray ^ ray >> 7) * 0x9e3779b1 + key, key};
    return record.depth % 23;
  }
  BOTH unsigned size(unsigned scale) const override { return key * scale; }
};

struct Pair : Surface {
  BOTH bool meet(unsigned ray, Record &record) const override {
    Record other;
    if (left->size(ray) % 3 && left->meet(ray + 1, other))
      ray += other.depth;
    return right->meet(ray, record);
  }
  BOTH unsigned size(unsigned scale) const override {
    return left->size(scale + 1) * 3 + right->size(scale);
  }
  BOTH unsigned scatter(const Record &record) const override { return record.colour + key; }
};

constexpr int surfaceCount = 15, bounceCount = 12, threadCount = 96;

struct Scene {
  alignas(Surface) char room[surfaceCount][sizeof(Surface)];

  BOTH const Surface *at(unsigned index) const {
    return __builtin_launder(reinterpret_cast<const Surface *>(room[index % surfaceCount]));
  }

  BOTH void build() {
    for (int index = surfaceCount; index--;) {
      bool isLeaf = 2 * index + 2 >= surfaceCount;
      Surface *surface = isLeaf ? static_cast<Surface *>(new (room[index]) Ball())
                                : static_cast<Surface *>(new (room[index]) Pair());
      surface->left = isLeaf ? nullptr : at(2 * index + 1);
      surface->right = isLeaf ? nullptr : at(2 * index + 2);
      surface->key = 5 * index + 2;
    }
  }

  BOTH int trace(unsigned ray) const {
    unsigned colours[bounceCount] = {}, sum = 0;
    Record record;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int bounce = 0; bounce < bounceCount; ++bounce) {
      unsigned before = ray * (bounce + 3);
      if (!at(ray)->meet(ray, record))
        break;
      colours[bounce] = record.colour;
      ray = at(record.depth >> 8)->scatter(record) ^ before;
    }
    for (unsigned colour : colours)
      sum = sum * 31 + colour;
    return sum ^ ray;
  }
};

__global__ void build(Scene *scene) { scene->build(); }
__global__ void trace(const Scene *scene, int *out) {
  out[threadIdx.x] = scene->trace(threadIdx.x);
}

int main() {
  static Scene onHost;
  onHost.build();
  Scene *scene = deviceArray<Scene>(1);
  int *out = deviceArray<int>(threadCount);
  build<<<1, 1>>>(scene);
  trace<<<1, threadCount>>>(scene, out);
  expect("trace", out, threadCount, [](int thread) { return onHost.trace(thread); });
  return pass();
}
