// Where each register is written and read.

#pragma once

#include "ptxopt/Analysis/ControlFlow.h"

#include "llvm/ADT/TinyPtrVector.h"

namespace ptxopt {

/// PTX registers can be written many times, but nvcc writes most of them once. Such
/// a register, if its one write comes before all its reads on every path, is a
/// *value* in the sense of SSA form: wherever its definition dominates, it can
/// stand for that result. The pass split-registers makes more registers values.
class DefUse {
public:
  DefUse(Function &function, AnalysisManager &analyses);

  /// These are empty for a register that was made after the analysis.
  ArrayRef<Instruction *> writes(const Register &reg) const { return of(reg).writes; }
  ArrayRef<Instruction *> reads(const Register &reg) const { return of(reg).reads; }

  /// The instruction that defines a value, and null for any other register.
  Instruction *definition(const Register &reg) const {
    return of(reg).isValue && !of(reg).writes.empty() ? of(reg).writes.front() : nullptr;
  }
  /// Whether the register is a parameter or a result, so that callers write or read it too.
  bool isInSignature(const Register &reg) const { return of(reg).isInSignature; }
  /// Whether each write replaces the whole register, and no caller sees it.
  bool isOnlyOverwritten(const Register &reg) const {
    return !of(reg).isInSignature && !of(reg).isUpdated;
  }

private:
  struct Mentions {
    llvm::TinyPtrVector<Instruction *> writes;
    llvm::TinyPtrVector<Instruction *> reads;
    bool isValue = true;
    bool isUpdated = false;
    bool isInSignature = false;
  };

  /// The last entry stands for all new registers.
  const Mentions &of(const Register &reg) const {
    return mentions_[std::min<size_t>(reg.id(), mentions_.size() - 1)];
  }
  void record(Instruction &instruction, const ControlFlow &flow);

  std::vector<Mentions> mentions_;
};

/// Whether the register is a phi as split-registers makes them: some of a block's
/// predecessors copy into it, and the block copies out of it.
bool isPhi(const Register &reg, const DefUse &defUse, const ControlFlow &flow);

/// Visits the instructions that compute `start`, looking through those of the `transparent` kinds.
void forEachSource(Register &start, const DefUse &defUse, ArrayRef<Opcode> transparent,
                   function_ref<void(Instruction &)> visit);

} // namespace ptxopt
