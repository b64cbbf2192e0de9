// Finite elements: each hexahedron integrates the stress of its material law at eight points.
// A damaged material wraps another law. -DBY_HAND: a type tag and a switch.
#include "bench.h"
struct Tensor {
  float v[6];
  __device__ float trace() const { return v[0] + v[1] + v[2]; }
  __device__ float norm() const {
    float sum = 0;
    for (int i = 0; i < 6; ++i)
      sum += v[i] * v[i];
    return sqrtf(sum);
  }
};
struct Law {
  int tag;
  float bulk, shear, limit;
  __device__ virtual void stress(const Tensor &strain, float &history, Tensor &out) const = 0;
  __device__ void hooke(const Tensor &strain, float stiffening, Tensor &out) const {
    for (int i = 0; i < 6; ++i)
      out.v[i] = 2 * shear * stiffening * strain.v[i] + (i < 3 ? bulk * strain.trace() : 0);
  }
};
struct Linear final : Law {
  __device__ void stress(const Tensor &strain, float &, Tensor &out) const override {
    hooke(strain, 1, out);
  }
};
struct Rubber final : Law {
  __device__ void stress(const Tensor &strain, float &, Tensor &out) const override {
    hooke(strain, __expf(strain.norm()), out);
  }
};
struct Plastic final : Law {
  __device__ void stress(const Tensor &strain, float &history, Tensor &out) const override {
    hooke(strain, 1, out);
    float norm = out.norm(), yield = limit + 0.1f * history;
    if (norm <= yield)
      return;
    history += norm - yield;
    for (float &component : out.v)
      component *= __fdividef(yield, norm);
  }
};
struct Damaged final : Law {
  const Law *intact;
  __device__ void weaken(const Tensor &strain, Tensor &out) const {
    float left = __fdividef(limit, limit + strain.norm());
    for (float &component : out.v)
      component *= left;
  }
  __device__ void stress(const Tensor &strain, float &history, Tensor &out) const override {
    intact->stress(strain, history, out);
    weaken(strain, out);
  }
};
__device__ void stress(const Law *law, const Tensor &strain, float &history, Tensor &out) {
#ifdef BY_HAND
  const Law *base = law->tag == 3 ? ((const Damaged *)law)->intact : law;
  if (base->tag == 0)
    ((const Linear *)base)->stress(strain, history, out);
  else if (base->tag == 1)
    ((const Rubber *)base)->stress(strain, history, out);
  else
    ((const Plastic *)base)->stress(strain, history, out);
  if (base != law)
    ((const Damaged *)law)->weaken(strain, out);
#else
  law->stress(strain, history, out);
#endif
}
__global__ void build(Law **laws) {
  for (int i = 0; i < 8; ++i) {
    int tag = i % 4;
    Law *law = tag == 0   ? (Law *)new Linear
               : tag == 1 ? (Law *)new Rubber
               : tag == 2 ? (Law *)new Plastic
                          : new Damaged;
    law->tag = tag;
    law->bulk = 2 + i / 8.f, law->shear = 1 + i / 16.f, law->limit = 0.5f;
    if (tag == 3)
      ((Damaged *)law)->intact = laws[i / 3];
    laws[i] = law;
  }
}
__global__ void assemble(const Law *const *laws, int points, float *out) {
  int element = blockIdx.x * blockDim.x + threadIdx.x;
  const Law *law = laws[element / 96 % 8];
  float displacement[8][3], force[8][3] = {}, history = 0;
  for (int node = 0; node < 8; ++node)
    for (int axis = 0; axis < 3; ++axis)
      displacement[node][axis] = (mix(element + node) >> 8 * axis & 255) / 1024.f;
  for (int point = 0; point < points; ++point) {
    float slope[8][3];
    for (int node = 0; node < 8; ++node) {
      float weight[3];
      for (int axis = 0; axis < 3; ++axis)
        weight[axis] = (node ^ point) >> axis & 1 ? 0.211f : 0.789f;
      for (int axis = 0; axis < 3; ++axis)
        slope[node][axis] =
            (node >> axis & 1 ? 1 : -1) * weight[(axis + 1) % 3] * weight[(axis + 2) % 3];
    }
    Tensor strain{}, sigma;
    for (int node = 0; node < 8; ++node)
      for (int a = 0; a < 3; ++a) {
        int b = (a + 1) % 3;
        strain.v[a] += slope[node][a] * displacement[node][a];
        strain.v[3 + a] +=
            slope[node][a] * displacement[node][b] + slope[node][b] * displacement[node][a];
      }
    stress(law, strain, history, sigma);
    for (int node = 0; node < 8; ++node)
      for (int a = 0; a < 3; ++a)
        force[node][a] += slope[node][a] * sigma.v[a] + slope[node][(a + 1) % 3] * sigma.v[3 + a] +
                          slope[node][(a + 2) % 3] * sigma.v[3 + (a + 2) % 3];
  }
  float sum = history;
  for (int node = 0; node < 8; ++node)
    for (int axis = 0; axis < 3; ++axis)
      sum += fabsf(force[node][axis]);
  out[element] = sum;
}
int main() {
  const int n = 1 << 22;
  Law **laws = deviceArray<Law *>(8);
  build<<<1, 1>>>(laws);
  float *out = deviceArray<float>(n);
  report("elements", out, n, [&] { assemble<<<n / 128, 128>>>(laws, 8, out); });
}
