// How a flattened recursion passes the pointers that lead to stack objects.

#pragma once

#include "ptxopt/Analysis/CallEffects.h"

#include "llvm/ADT/IntEqClasses.h"

namespace ptxopt {

/// Parameters between which a pointer is handed on form a group, and are passed alike.
class PointerPassing {
public:
  /// From the least to the most that must be known.
  enum class Way : uint8_t {
    AsItIs,
    /// It always points to the stack, so its accesses need not be generic.
    AsLocal,
    /// The object itself goes to the callee and comes back, in registers.
    ByValue,
  };
  /// For each group.
  using Ways = std::vector<Way>;

  PointerPassing(ArrayRef<Function *> members, const CallEffects &effects,
                 AnalysisManager &analyses);

  /// What the calls in the cycle allow, and this call from outside it.
  Ways waysFor(const CallSite &call) const;

  unsigned groupOf(const Function &member, unsigned parameter) const {
    return groups_[firstParameters_.at(&member) + parameter];
  }
  /// The offsets of the 32-bit words that a group passes by value.
  SmallVector<int32_t> wordsOf(unsigned group) const;
  bool isWritten(unsigned group) const { return uses_[group].written.any(); }

private:
  /// The best way for an argument that is not the caller's own parameter.
  Way wayForObject(const CallSite &call, unsigned argument) const;

  const CallEffects &effects_;
  AnalysisManager &analyses_;
  llvm::DenseMap<const Function *, unsigned> firstParameters_;
  llvm::IntEqClasses groups_;
  std::vector<PointerUse> uses_;
  Ways ways_;
};

} // namespace ptxopt
