// The decoded form of a function.
//
// A register is a *row*: one value for each lane of a warp, of 32 bits or of 64. Each call has a
// frame of rows, which also holds the function's constants and parameters. An instruction becomes a
// few operations on whole rows.

#pragma once

#include "llvm/Support/Allocator.h"

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace ptxopt {
class Function;
class Instruction;
} // namespace ptxopt

namespace ptxopt::emulator {

class Warp;

inline constexpr unsigned warpSize = 32;
using LaneMask = uint32_t;
inline constexpr LaneMask allLanes = ~LaneMask(0);

inline unsigned firstLane(LaneMask lanes) { return std::countr_zero(lanes); }
inline bool hasLane(LaneMask lanes, unsigned lane) { return lanes >> lane & 1; }

/// As in `for (unsigned lane : LanesOf{mask})`.
struct LanesOf {
  LaneMask rest;

  LanesOf begin() const { return *this; }
  static LanesOf end() { return {0}; }
  unsigned operator*() const { return firstLane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const LanesOf &) const = default;
};

inline constexpr uint32_t narrowRowSize = warpSize * sizeof(uint32_t);
inline constexpr uint32_t wideRowSize = warpSize * sizeof(uint64_t);

template <class T> T *rowAt(char *rows, uint32_t offset) {
  return static_cast<T *>(__builtin_assume_aligned(rows + offset, 32));
}

/// A predicate is a narrow row in which true has all bits set.
inline LaneMask trueLanes(const uint32_t *predicate) {
  using Floats = float __attribute__((vector_size(32)));
  const auto *parts = reinterpret_cast<const Floats *>(predicate);
  LaneMask lanes = 0;
  for (unsigned part = 0; part < 4; ++part)
    lanes |= LaneMask(__builtin_ia32_movmskps256(parts[part])) << 8 * part;
  return lanes;
}

template <class T> void copyLanes(T *to, const T *from, LaneMask lanes) {
  using Vector [[gnu::vector_size(32)]] = T;
  constexpr unsigned width = sizeof(Vector) / sizeof(T);
  auto *target = reinterpret_cast<Vector *>(to);
  const auto *source = reinterpret_cast<const Vector *>(from);
  if (lanes == allLanes) {
#pragma GCC unroll 8
    for (unsigned part = 0; part < warpSize / width; ++part)
      target[part] = source[part];
    return;
  }
  Vector bits = {}, wanted = Vector{} + lanes;
  for (unsigned lane = 0; lane < width; ++lane)
    bits[lane] = 1 << lane;
#pragma GCC unroll 8
  for (unsigned part = 0; part < warpSize / width; ++part, wanted >>= width)
    target[part] = (wanted & bits) == bits ? source[part] : target[part];
}

struct Op {
  /// Returns the next operation, or null if the warp cannot go on for now.
  using Handler = const Op *(*)(const Op &, char *rows, Warp &);

  Handler run;
  /// The offsets of rows in the frame.
  uint32_t out = 0;
  std::array<uint32_t, 4> in = {};
  /// What these mean is up to the handler. A jump's offset counts operations from itself.
  uint32_t number = 0;
  union {
    int64_t offset = 0;
    const void *detail;
  };
  const Instruction *source = nullptr;

  const Op *next() const { return this + 1; }
  template <class T> const T &detailAs() const { return *static_cast<const T *>(detail); }
};

/// The rows of one parameter or result: a narrow one, or a wide one for each 8 bytes.
struct RowSpan {
  uint32_t offset;
  uint32_t size;
};

/// One kernel's copy of a function. It is decoded when it is first called.
struct Routine {
  struct Constant {
    RowSpan row;
    uint64_t value;
  };

  Function *function = nullptr;
  /// Counts from 0 in each kernel.
  unsigned id = 0;
  /// What its machine code takes of the GPU's stack.
  uint32_t stackBytes = 0;
  /// The part of that in which its calls pass arguments. It moves with the stack pointer.
  uint32_t outgoingBytes = 0;
  std::atomic<bool> isDecoded = false;

  std::vector<Op> ops;
  std::vector<Constant> constants;
  std::vector<RowSpan> parameters, results;
  /// A last parameter of no fixed size is not among those. This row has its local address.
  std::optional<uint32_t> variadicRow;
  uint32_t rowBytes = 0;
  /// Of its `.local` variables.
  uint32_t localBytes = 0;
  uint32_t localAlignment = 16;
  /// Holds the details of the operations.
  llvm::BumpPtrAllocator details;
};

} // namespace ptxopt::emulator
