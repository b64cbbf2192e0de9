// What every generated program starts with.

#pragma once

#include "layout.h"

#include <new>
#include <string.h>

using u8 = unsigned char;
using s8 = signed char;
using u16 = unsigned short;
using u64 = unsigned long long;
using s64 = long long;

/// With -DUNIT=0 and -DUNIT=1, the program is split in two.
#ifdef UNIT
#define IN_UNIT(n) (UNIT == n)
#else
#define IN_UNIT(n) 1
#endif

/// Room for an object of any class.
struct alignas(16) Storage {
  char bytes[128];
};

union Pun {
  unsigned w[4];
  u16 h[8];
  s8 b[16];
  u64 q[2];
};

template <class To, class From> __device__ inline To bitsOf(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
__device__ inline unsigned fold(u64 x) { return unsigned(x) + 3 * unsigned(x >> 32); }
__device__ inline unsigned stir(unsigned h, unsigned x) { return (h ^ h >> 11) * 0x9e3779b1u + x; }
/// Each unit has its own.
static __device__ __noinline__ unsigned scramble(unsigned x) { return stir(x, x >> 5); }

/// The value that another thread of the block offers.
__device__ inline unsigned exchange(unsigned *slots, unsigned value, unsigned other) {
  slots[threadIdx.x] = value;
  __syncthreads();
  value = slots[other % blockSize];
  __syncthreads();
  return value;
}

/// Takes a pointer through integer arithmetic and volatile memory.
template <class T> __device__ inline T launder(T pointer, unsigned key) {
  u64 parts[sizeof(T) / sizeof(u64)];
  memcpy(parts, &pointer, sizeof pointer);
  volatile u64 hidden = parts[0] ^ key;
  parts[0] = hidden ^ key;
  memcpy(&pointer, parts, sizeof pointer);
  return pointer;
}
