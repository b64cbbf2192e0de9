// Reads that must not move out of a loop, or ahead of a call.

#include "../../check.h"

#include <cstdint>

struct Step {
  __device__ virtual int next(int value) const = 0;
};
struct Add : Step {
  __device__ int next(int value) const override { return value + 1; }
};
struct Double : Step {
  __device__ int next(int value) const override { return value * 2; }
};

// A fast path for aligned data, and one for global memory.
__device__ unsigned wordAt(const unsigned char *bytes) {
  unsigned word;
  if (reinterpret_cast<uintptr_t>(bytes) & 3)
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | unsigned(bytes[3]) << 24;
  memcpy(&word, __builtin_assume_aligned(bytes, 4), 4);
  return word;
}
__device__ unsigned wordAt(const unsigned *word) { return __isGlobal(word) ? __ldg(word) : *word; }

struct Hash {
  __device__ virtual unsigned add(const unsigned char *data, unsigned hash) const = 0;
  __device__ virtual unsigned add(const unsigned *data, unsigned hash) const = 0;
};
template <unsigned factor> struct HashBy : Hash {
  __device__ unsigned add(const unsigned char *data, unsigned hash) const override {
    return hash * factor + wordAt(data);
  }
  __device__ unsigned add(const unsigned *data, unsigned hash) const override {
    return hash * factor + wordAt(data);
  }
};

struct Task {
  __device__ virtual bool run(long long deadline) = 0;
};
struct Slow : Task {
  __device__ bool run(long long deadline) override {
    while (clock64() <= deadline) {
    }
    return true;
  }
};
struct Timed : Task {
  Task *inner;
  __device__ explicit Timed(Task *inner) : inner(inner) {}
  __device__ bool run(long long deadline) override {
    bool isDone = inner->run(deadline);
    return isDone & (clock64() < deadline);
  }
};
struct Not : Task {
  Task *inner;
  __device__ explicit Not(Task *inner) : inner(inner) {}
  __device__ bool run(long long deadline) override { return !inner->run(deadline); }
};

struct Ring {
  int *current, values[4];
};

__device__ Step *steps[2];
__device__ Hash *hashes[2];
__device__ Task *task;
__device__ Ring ring;

__global__ void build(int negations) {
  steps[0] = new Add, steps[1] = new Double;
  hashes[0] = new HashBy<31>, hashes[1] = new HashBy<33>;
  ring = {ring.values + 3, {1, 2, 3, 100}};
  for (task = new Timed(new Slow); negations--;)
    task = new Not(task);
}

// It is too large to inline, and its only store is of a pointer into the same object.
__device__ __noinline__ unsigned restart(Ring *ring, unsigned noise) {
  ring->current = ring->values;
#pragma unroll
  for (int round = 0; round < 600; ++round)
    noise = (noise ^ noise >> 7) * 2654435761U + round;
  return noise;
}

__global__ void restartOther(Ring *other, unsigned *noise) { *noise = restart(other, *noise); }
__global__ void readRing(int rounds, int *out) {
  Step *step = steps[0];
  unsigned sum = 0, noise = rounds;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    sum += step->next(*ring.current);
    noise = restart(&ring, noise);
  }
  *out = sum + (noise == 12345);
}

template <class Element> __global__ void hashPacket(int rounds, int *out) {
  Hash *hash = hashes[0];
  alignas(4) Element packet[8];
  for (int index = 0; index < 8; ++index)
    packet[index] = index + rounds;
  unsigned sum = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round)
    sum = hash->add(packet + 1, sum);
  *out = sum;
}

__global__ void isInTime(int *out) { *out = task->run(clock64() + 100000); }

__global__ void swapByXor(int rounds, int *out) {
  Step *first = steps[0];
  auto *a = reinterpret_cast<unsigned *>(first), *b = reinterpret_cast<unsigned *>(steps[1]);
  int value = 1;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    value = first->next(value);
    for (int word = 0; word < 2; ++word)
      a[word] ^= b[word], b[word] ^= a[word], a[word] ^= b[word];
  }
  *out = value;
}

int main() {
  int *out = deviceArray<int>(1);
  auto gives = [&](const char *what, int value) {
    expect(what, out, 1, [&](int) { return value; });
  };
  build<<<1, 1>>>(4);
  readRing<<<1, 1>>>(4, out), gives("ring", 107);
  hashPacket<unsigned char><<<1, 1>>>(4, out), gives("bytes", 1284757824);
  hashPacket<unsigned><<<1, 1>>>(4, out), gives("words", 153920);
  isInTime<<<1, 1>>>(out), gives("clock", 0);
  swapByXor<<<1, 1>>>(6, out), gives("swap", 22);
  return pass();
}
