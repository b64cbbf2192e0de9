// Follows a pointer forward through one function, to all that is done with it.

#pragma once

#include "ptxopt/Analysis/Values.h"

#include "llvm/ADT/DenseSet.h"

#include <bitset>

namespace ptxopt {

/// What some code does with the memory that a pointer leads to.
struct PointerUse {
  static constexpr int64_t reach = 256;
  using Bytes = std::bitset<reach>;

  /// The bytes that it may touch, counted from the pointer.
  Bytes read, written;
  /// Whether it may also touch bytes that cannot be told. Then each of those is full or empty.
  bool isIndexed = false;
  /// Whether the address may be kept, or seen in a way that is not followed, and so be used in
  /// further ways.
  bool isCaptured = false;

  bool operator==(const PointerUse &) const = default;

  Bytes touched() const { return read | written; }
  /// One past the last byte that is touched.
  int64_t extent() const;
  /// Adds the use of a pointer that lies `offset` bytes further on.
  void add(const PointerUse &other, std::optional<int64_t> offset);
};

struct PointerTrace {
  /// The pointer as the argument of a folded call.
  struct Loan {
    Instruction *call;
    unsigned argument;
    std::optional<int64_t> offset;
  };

  /// By the function's own instructions.
  PointerUse use;
  SmallVector<Instruction *> accesses;
  SmallVector<Loan> loans;
  /// The registers that may point there, and those of them that can point nowhere else.
  llvm::DenseSet<const Symbol *> mayPoint, mustPoint;
};

/// `root` is a `.local` variable, for its address, or a `.param` parameter, for the pointer in it.
PointerTrace tracePointer(Function &function, Variable &root, AnalysisManager &analyses);

} // namespace ptxopt
