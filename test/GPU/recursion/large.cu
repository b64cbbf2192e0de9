// A list whose loop is unrolled, among many large leaves, as in a path tracer with many kinds of
// surface. Each walk is compared with the host's.

#include "../check.h"

#include <new>
#include <utility>

#define BOTH __host__ __device__

struct Record {
  unsigned depth, colour;
};

struct Surface {
  const Surface *const *parts;
  int count;
  BOTH virtual bool meet(unsigned ray, Record &record) const = 0;
};

template <unsigned kind> struct Leaf : Surface {
  BOTH bool meet(unsigned ray, Record &record) const override {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (unsigned step = 0; step < 48; ++step)
      ray = (ray ^ ray >> (1 + (kind + step) % 15)) * (2 * (kind + step) + 3) + count;
    if (ray >= record.depth)
      return false;
    record = {ray, kind};
    return true;
  }
};

struct List : Surface {
  BOTH bool meet(unsigned ray, Record &record) const override {
    bool meets = false;
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int index = 0; index < count; ++index)
      meets |= parts[index]->meet(ray + index, record);
    return meets;
  }
};

struct Tinted : Surface {
  BOTH bool meet(unsigned ray, Record &record) const override {
    if (!parts[0]->meet(ray * 3, record))
      return false;
    record.colour += 100;
    return true;
  }
};

constexpr int leafCount = 7, surfaceCount = leafCount + 3, threadCount = 96;

struct Scene {
  const Surface *all[surfaceCount];
  alignas(Surface) char room[surfaceCount][sizeof(Surface)];

  template <class T> BOTH void add(int place, int firstPart, int count) {
    T *surface = new (room[place]) T();
    surface->parts = all + firstPart;
    surface->count = count;
    all[place] = surface;
  }

  template <unsigned... kinds> BOTH void build(std::integer_sequence<unsigned, kinds...>) {
    (add<Leaf<kinds>>(kinds, 0, kinds), ...);
    add<List>(leafCount, 1, leafCount - 1);
    add<Tinted>(leafCount + 1, leafCount, 1);
    add<List>(leafCount + 2, 0, leafCount + 2);
  }

  BOTH int trace(int thread) const {
    Record record = {~0U, 0};
    bool meets = all[thread % 3 ? surfaceCount - 1 : thread % surfaceCount]->meet(thread, record);
    return meets + 2 * record.colour + (record.depth >> 12 << 10);
  }
};

using Kinds = std::make_integer_sequence<unsigned, leafCount>;

__global__ void build(Scene *scene) { scene->build(Kinds()); }
__global__ void trace(const Scene *scene, int *out) {
  out[threadIdx.x] = scene->trace(threadIdx.x);
}

int main() {
  static Scene onHost;
  onHost.build(Kinds());
  Scene *scene = deviceArray<Scene>(1);
  int *out = deviceArray<int>(threadCount);
  build<<<1, 1>>>(scene);
  trace<<<1, threadCount>>>(scene, out);
  expect("trace", out, threadCount, [](int thread) { return onHost.trace(thread); });
  return pass();
}
