// A round of Bellman-Ford for several departure times, over edges whose cost depends on their
// class. -DBY_HAND: a type tag and a switch.
#include "bench.h"
#include <new>
struct Edge {
  int tag, source;
  float length, period;
  __device__ virtual bool isOpen(float) const { return true; }
  __device__ virtual float arrival(float time) const = 0;
};
struct Path final : Edge {
  __device__ float arrival(float time) const override { return time + 4 * length; }
};
struct Road final : Edge {
  __device__ float arrival(float time) const override {
    return time + length * (1 + fmaxf(0, 1 - 0.1f * fabsf(time - period)));
  }
};
struct Ferry final : Edge {
  __device__ bool isOpen(float time) const override { return time < 8 * period; }
  __device__ float arrival(float time) const override { return 4 * ceilf(time / 4) + length; }
};
template <class E> __device__ void relax(const E *edge, const float4 *times, float4 &best) {
  float4 start = times[edge->source];
  auto offer = [&](float time, float &earliest) {
    if (edge->isOpen(time))
      earliest = fminf(earliest, edge->arrival(time));
  };
  offer(start.x, best.x), offer(start.y, best.y), offer(start.z, best.z), offer(start.w, best.w);
}
constexpr int degree = 8;
__global__ void build(const Edge **edges, char *pool, float4 *times, int count) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  float time = mix(vertex) & 63;
  times[vertex] = {time, time + 5, time + 10, time + 15};
  for (int k = 0; k < degree; ++k) {
    uint32_t i = k * count + vertex, seed = mix(i), tag = seed % 3;
    void *at = pool + sizeof(Edge) * i;
    Edge *edge = tag == 0   ? (Edge *)new (at) Path
                 : tag == 1 ? (Edge *)new (at) Road
                            : new (at) Ferry;
    edge->tag = tag;
    edge->source = (vertex + (seed >> 4 & 63)) % count;
    edge->length = 1 + (seed >> 10 & 7), edge->period = 4 + (seed >> 13 & 15);
    edges[i] = edge;
  }
}
__global__ void improve(const Edge *const *edges, const float4 *times, int count, float *out) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  float4 best = times[vertex];
  for (int k = 0; k < degree; ++k) {
    const Edge *edge = edges[k * count + vertex];
#ifdef BY_HAND
    if (edge->tag == 0)
      relax((const Path *)edge, times, best);
    else if (edge->tag == 1)
      relax((const Road *)edge, times, best);
    else
      relax((const Ferry *)edge, times, best);
#else
    relax(edge, times, best);
#endif
  }
  out[vertex] = best.x + best.y + best.z + best.w;
}
int main() {
  const int n = 1 << 21;
  const Edge **edges = deviceArray<const Edge *>(degree * n);
  float4 *times = deviceArray<float4>(n);
  build<<<n / 256, 256>>>(edges, deviceArray<char>(sizeof(Edge) * degree * n), times, n);
  float *out = deviceArray<float>(n);
  report("graph", out, n, [&] { improve<<<n / 256, 256>>>(edges, times, n, out); });
}
