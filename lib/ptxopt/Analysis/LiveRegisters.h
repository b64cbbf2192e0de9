// Which registers may still be read. Unlike Liveness, which estimates, this misses none.

#pragma once

#include "ptxopt/Analysis/ControlFlow.h"

#include "llvm/ADT/BitVector.h"

namespace ptxopt {

/// Sets are indexed by Register::id.
class LiveRegisters {
public:
  LiveRegisters(Function &function, const ControlFlow &flow);

  const llvm::BitVector &atStart(const BasicBlock &block) const { return atStart_[block.id()]; }

  using Visitor = function_ref<void(Instruction &, const llvm::BitVector &liveAfter)>;
  /// Visits those that can be reached, from the last to the first.
  void forEachInstruction(Visitor visit) const;

private:
  llvm::BitVector walkBack(BasicBlock &block, Visitor visit) const;

  const ControlFlow &flow_;
  std::vector<llvm::BitVector> atStart_;
};

} // namespace ptxopt
