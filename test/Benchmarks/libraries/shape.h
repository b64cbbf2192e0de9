#pragma once
#include "../calls/bench.h"

struct Ray {
  float3 o, d;
};

struct Shape {
  int tag;
  float3 c;
  float r;
  __device__ virtual float hit(const Ray &) const = 0;
  __device__ virtual float shade(float t) const { return t * r; }
};

extern "C" Shape **buildShapes(int count);
