// Monte Carlo transport. Each material has a list of processes; all propose a step, and the
// shortest one acts. The track, its random state and the proposals live on the stack.
// -DBY_HAND: a type tag and a switch.
#include "bench.h"
#include "vec.h"
struct Random {
  uint32_t state;
  __device__ float operator()() {
    return (((state = state * 1664525u + 1013904223u) >> 8) + 1) / 16777216.f;
  }
};
struct Track {
  Vec at, along;
  float energy, deposit;
};
struct Process {
  int tag;
  float strength;
  __device__ virtual float crossSection(const Track &track) const = 0;
  __device__ virtual void act(Track &track, Random &random) const = 0;
  __device__ void deflect(Track &track, Random &random, float spread) const {
    float x = random() - 0.5f, y = random() - 0.5f, z = random() - 0.5f;
    Vec along = track.along + Vec{x, y, z} * spread;
    track.along = along * rsqrtf(dot(along, along));
  }
};
struct Elastic final : Process {
  __device__ float crossSection(const Track &) const override { return strength; }
  __device__ void act(Track &track, Random &random) const override { deflect(track, random, 1.5f); }
};
struct Compton final : Process {
  __device__ float crossSection(const Track &track) const override {
    return __fdividef(strength, 1 + 0.1f * track.energy);
  }
  __device__ void act(Track &track, Random &random) const override {
    float lost = 0.2f * random() * track.energy;
    track.energy -= lost;
    track.deposit += lost;
    deflect(track, random, 0.5f);
  }
};
struct Capture final : Process {
  __device__ float crossSection(const Track &track) const override {
    return 0.02f * strength * rsqrtf(track.energy);
  }
  __device__ void act(Track &track, Random &) const override {
    track.deposit += track.energy;
    track.energy = 0;
  }
};
struct Radiation final : Process {
  __device__ float crossSection(const Track &track) const override {
    return 0.1f * strength * __logf(1 + track.energy);
  }
  __device__ void act(Track &track, Random &random) const override {
    track.energy *= 1 - 0.3f * random();
  }
};
#ifdef BY_HAND
#define CALL(p, call)                                                                              \
  (p->tag == 0   ? ((const Elastic *)p)->call                                                      \
   : p->tag == 1 ? ((const Compton *)p)->call                                                      \
   : p->tag == 2 ? ((const Capture *)p)->call                                                      \
                 : ((const Radiation *)p)->call)
#else
#define CALL(p, call) p->call
#endif
constexpr int mostProcesses = 6;
struct Material {
  int count;
  const Process *processes[mostProcesses];
};
__global__ void build(Material *materials) {
  Material &material = materials[threadIdx.x];
  material.count = 4 + threadIdx.x % 3;
  for (int i = 0; i < material.count; ++i) {
    int tag = i % 4;
    Process *process = tag == 0   ? (Process *)new Elastic
                       : tag == 1 ? (Process *)new Compton
                       : tag == 2 ? (Process *)new Capture
                                  : new Radiation;
    process->tag = tag;
    process->strength = 0.5f + (mix(8 * threadIdx.x + i) & 7) / 8.f;
    material.processes[i] = process;
  }
}
__global__ void simulate(const Material *materials, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Random random{mix(i)};
  Track track{{0, 0, 0}, {0, 0, 1}, 10, 0};
  for (int step = 0; step < 32 && track.energy > 0.01f; ++step) {
    const Material &material = materials[int(fabsf(track.at.z)) & 7];
    float sums[mostProcesses], total = 0;
    for (int k = 0; k < material.count; ++k)
      sums[k] = total += CALL(material.processes[k], crossSection(track));
    track.at = track.at + track.along * __fdividef(-__logf(random()), total);
    float pick = random() * total;
    int chosen = 0;
    while (chosen + 1 < material.count && sums[chosen] < pick)
      ++chosen;
    const Process *process = material.processes[chosen];
    CALL(process, act(track, random));
  }
  out[i] = track.deposit;
}
int main() {
  const int n = 1 << 20;
  Material *materials = deviceArray<Material>(8);
  build<<<1, 8>>>(materials);
  float *out = deviceArray<float>(n);
  report("transport", out, n, [&] { simulate<<<n / 256, 256>>>(materials, out); });
}
