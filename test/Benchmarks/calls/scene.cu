// A recursive scene graph of signed distance fields.
// -DBY_HAND: one recursive function that switches on a type tag.
#include "bench.h"
#include <new>
struct Node {
  int tag;
  float size;
  const Node *left, *right;
  __device__ virtual float distance(float3 p) const = 0;
};
__device__ float distanceTo(const Node *node, float3 p);
#define NODE(Name, value)                                                                          \
  struct Name final : Node {                                                                       \
    __device__ float distance(float3 p) const override { return value; }                           \
  };
NODE(Ball, sqrtf(p.x *p.x + p.y * p.y + p.z * p.z) - size)
NODE(Box, fmaxf(fmaxf(fabsf(p.x), fabsf(p.y)), fabsf(p.z)) - size)
NODE(Union, fminf(distanceTo(left, p), distanceTo(right, {p.x - size, p.y, p.z})))
NODE(Cut, fmaxf(distanceTo(left, p), -distanceTo(right, {p.x, p.y - size, p.z})))
NODE(Scale, size *distanceTo(left, {p.x * 0.75f, p.y * 0.75f, p.z * 0.75f}))

__device__ float distanceTo(const Node *node, float3 p) {
#ifdef BY_HAND
  switch (node->tag) {
  case 0:
    return ((const Ball *)node)->distance(p);
  case 1:
    return ((const Box *)node)->distance(p);
  case 2:
    return fminf(distanceTo(node->left, p), distanceTo(node->right, {p.x - node->size, p.y, p.z}));
  case 3:
    return fmaxf(distanceTo(node->left, p), -distanceTo(node->right, {p.x, p.y - node->size, p.z}));
  default:
    return node->size * distanceTo(node->left, {p.x * 0.75f, p.y * 0.75f, p.z * 0.75f});
  }
#else
  return node->distance(p);
#endif
}
// A heap-ordered tree, whose last level holds the leaves.
__global__ void build(char *pool) {
  int i = threadIdx.x, tag = 2 * i + 1 >= blockDim.x ? mix(i) % 2
                             : mix(i) % 8            ? 2 + mix(i + 1) % 2
                                                     : 4;
  tag = i ? tag : 2;
  void *at = pool + 32 * i;
  Node *n = tag == 0   ? (Node *)new (at) Ball
            : tag == 1 ? (Node *)new (at) Box
            : tag == 2 ? (Node *)new (at) Union
            : tag == 3 ? (Node *)new (at) Cut
                       : new (at) Scale;
  n->tag = tag;
  n->size = 0.5f + (mix(i + 3) & 7) / 8.f;
  n->left = (const Node *)(pool + 32 * (2 * i + 1));
  n->right = (const Node *)(pool + 32 * (2 * i + 2));
}
__global__ void march(const Node *root, int steps, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float3 p{((i & 1023) - 512) / 128.f, ((i >> 10) - 512) / 128.f, -6};
  for (int s = 0; s < steps; ++s)
    p.z += 0.5f * distanceTo(root, p);
  out[i] = p.z + 6;
}
int main() {
  const int n = 1 << 20, count = 63;
  static_assert(sizeof(Node) == 32);
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  char *pool = deviceArray<char>(32 * (2 * count + 2));
  build<<<1, count>>>(pool);
  float *out = deviceArray<float>(n);
  report("scene", out, n, [&] { march<<<n / 256, 256>>>((const Node *)pool, 4, out); });
}
