// How many calls of a few targets get their own direct calls. ptxas's time and memory grow with the
// square of those that a kernel leads to.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include "llvm/ADT/DenseMap.h"

namespace ptxopt {

class Function;

class CaseBudget {
public:
  /// As much as the inliner lets a caller grow.
  static constexpr unsigned usualSize = 12000;
  /// What a case takes besides its target.
  static constexpr unsigned testSize = 6;

  /// A caller is full once it has many cases, and their size is over `maxSize`.
  explicit CaseBudget(size_t maxSize = usualSize) : maxSize_(maxSize) {}

  /// Counts the cases of one more call, if there is room. A call of one target always has room.
  bool admit(const Function &caller, ArrayRef<Function *> targets);
  /// That of their tests, and of a copy of each.
  size_t sizeOf(ArrayRef<Function *> targets);

private:
  struct Cases {
    size_t count = 0, size = 0;
  };

  size_t maxSize_;
  llvm::DenseMap<const Function *, unsigned> sizes_;
  /// By the caller. All device functions together have null.
  llvm::DenseMap<const Function *, Cases> spent_;
};

} // namespace ptxopt
