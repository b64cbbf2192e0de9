// What every unit starts with. With -DORACLE, the same source builds as plain C++ for the host.

#pragma once

#include <stddef.h>

#ifdef ORACLE
#include "oracle.h"
#else
#define LAUNCH(kernel, grid, block, ...) kernel<<<grid, block>>>(__VA_ARGS__)
#define SET(variable, value) cudaMemcpyToSymbol(variable, &value, sizeof value)
#endif

#define BOTH __host__ __device__

#ifndef TABLE_SPACE
#define TABLE_SPACE __constant__
#endif

// The oracle stands for the device, since only kernels call what the programs define.
#if defined(__CUDA_ARCH__) || defined(ORACLE)
#define DEVICE_SIDE 1
#define ON_DEVICE(...) __VA_ARGS__
#define ON_HOST(...)
#else
#define DEVICE_SIDE 0
#define ON_DEVICE(...)
#define ON_HOST(...) __VA_ARGS__
#endif

using u64 = unsigned long long;

struct Word {
  unsigned value;
  BOTH operator unsigned() const { return value; }
};
struct Pair {
  unsigned low, high;
  BOTH operator unsigned() const { return low ^ high; }
};

/// Room for an object of any class.
struct alignas(16) Storage {
  char bytes[96];
};
BOTH inline void *operator new(size_t, Storage *place) { return place; }

BOTH inline unsigned stir(unsigned h, unsigned x) { return (h ^ h >> 11) * 0x9e3779b1u + x; }

/// A word of shared memory for each thread. Each unit has its own.
static __device__ inline unsigned throughShared(unsigned value) {
  __shared__ volatile unsigned slots[1024];
  slots[threadIdx.x] = value;
  return slots[threadIdx.x] + 1;
}

/// The value that another thread of the block offers.
__device__ inline unsigned exchange(unsigned *slots, unsigned value, unsigned other) {
  slots[threadIdx.x] = value;
  __syncthreads();
  value = slots[other % blockDim.x];
  __syncthreads();
  return value;
}

/// Keeps the compiler from seeing what a pointer leads to.
template <class T> __device__ inline T *hidden(T *pointer) {
  T *volatile copy = pointer;
  return copy;
}

void copyToDevice(void *place, const void *bytes, size_t size);
template <class T> void put(T *place, T value) { copyToDevice(place, &value, sizeof value); }

/// Copies an object that the host has built, and gives the same pointer into the copy.
template <class T> const T *moved(const T *object, const Storage &from, Storage *to) {
  copyToDevice(to, &from, sizeof from);
  return reinterpret_cast<const T *>(to->bytes + ((const char *)object - from.bytes));
}

/// The device memory of one program.
struct Memory {
  static constexpr int wordsOfUnit = 2048, units = 4;

  /// For what each unit's kernel is given to call.
  alignas(16) char tables[units * 256];
  Storage objects[units * 8];
  unsigned results[units][wordsOfUnit];
};

struct Program {
  unsigned seed;
  void (*run)(Memory *);
};
/// The last has no function.
extern const Program programs[];
