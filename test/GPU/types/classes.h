#pragma once

#include "../portable-calls/expect.h"

#include <new>
#include <typeinfo>

#define BOTH __host__ __device__

struct Body {
  BOTH virtual ~Body() {}
  BOTH virtual int mass() const { return 1; }
};
struct Charged {
  int charge = -3;
  BOTH virtual int sign() const { return -1; }
};
struct Tagged {
  int tag = 5;
};
struct Ion : Body, Charged, Tagged {
  int level = 7;
  BOTH int mass() const override { return level; }
  BOTH int sign() const override { return level + charge; }
};

template <class T> T *room() {
  T *place;
  CK(cudaMallocManaged(&place, sizeof(T)));
  return place;
}
template <class T> __global__ void construct(T *place) { new (place) T; }
template <class T> T *builtOnDevice() {
  T *place = room<T>();
  construct<<<1, 1>>>(place);
  SYNC();
  return place;
}
template <class T> T *builtOnHost() { return new (room<T>()) T; }

/// Each of other.cu's kernels builds a class that only that file has.
Body *otherIon();
Body *otherTwin();
