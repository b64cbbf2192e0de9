// Three-dimensional vectors, for the benchmarks.
#pragma once
struct Vec {
  float x, y, z;
};
__device__ inline Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline Vec operator*(Vec a, Vec b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
__device__ inline Vec operator*(Vec a, float k) { return {a.x * k, a.y * k, a.z * k}; }
__device__ inline float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline float length(Vec a) { return sqrtf(dot(a, a)); }
__device__ inline Vec lower(Vec a, Vec b) {
  return {fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z)};
}
__device__ inline Vec upper(Vec a, Vec b) {
  return {fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z)};
}
__device__ inline float least(Vec a) { return fminf(a.x, fminf(a.y, a.z)); }
__device__ inline float greatest(Vec a) { return fmaxf(a.x, fmaxf(a.y, a.z)); }
