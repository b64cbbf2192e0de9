// Replaces one call into a recursion with its loop, and with the loops that lie inside that.

#pragma once

#include "ptxopt/Transforms/Devirt/Recursion/Mailboxes.h"

namespace ptxopt {

struct LoopParts {
  /// The functions of a cycle, and then those of the cycles that it has taken in.
  ArrayRef<Function *> members;
  PointerPassing passing;
  /// See Lockstep.h.
  bool needsLockstep;
};

/// A cycle that gets a loop at each call that another cycle's function makes of it.
struct InnerCycle {
  ArrayRef<Function *> members;
  const LoopParts *loop;
  uint64_t size;
};

/// The calls of these functions that a loop can replace.
std::vector<CallSite> callsInto(ArrayRef<Function *> members, Function &caller);

class LoopExpander {
public:
  LoopExpander(Module &module, PassContext &context) : inliner_(module), context_(context) {}

  void addInnerCycle(const Function &caller, const InnerCycle &cycle) {
    innerCycles_[&caller].push_back(cycle);
  }
  SmallVector<InnerCycle, 1> innerCyclesOf(const Function &caller) const {
    return innerCycles_.lookup(&caller);
  }

  /// Whether the loop, or one inside it, would move the stack pointer.
  bool needsFrames(const LoopParts &loop, const PointerPassing::Ways &ways) const;

  /// `unrolls` asks for a tree's first levels ahead of the loop. Returns the size of the largest
  /// frame. The caller's analyses are then out of date.
  uint64_t expand(const LoopParts &loop, Instruction &call, const PointerPassing::Ways &ways,
                  bool unrolls, Variable *outerTop = nullptr);

private:
  uint64_t expandIn(Function &body, const InnerCycle &cycle, Mailboxes &outer);

  CallInliner inliner_;
  PassContext &context_;
  llvm::DenseMap<const Function *, SmallVector<InnerCycle, 1>> innerCycles_;
  llvm::DenseSet<const LoopParts *> explained_;
  /// How much more the module may grow by unrolled levels.
  uint64_t levelRoom_ = 8000;
};

} // namespace ptxopt
