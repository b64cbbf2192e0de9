// What one level of a flattened recursion keeps on the stack.

#pragma once

#include "ptxopt/Analysis/DefUse.h"
#include "ptxopt/IR/Builder.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {

/// A frame holds the function's `.local` variables, and the registers that outlast a call.
class Frame {
public:
  /// `calls` are those that come back. `link` is saved over them too, though nothing reads it yet.
  /// It may be null, and is below `linkLimit`, a power of two. What is read from `fixed`, if there
  /// is such a variable, is read again instead.
  Frame(Function &body, ArrayRef<Instruction *> calls, Register *link, uint64_t linkLimit,
        const Variable *fixed, AnalysisManager &analyses);

  uint64_t size() const { return size_; }
  bool hasVariables() const { return hasVariables_; }
  uint64_t alignment() const { return alignment_; }

  /// `top` holds the 32-bit `.local` address of the frame.
  void save(Builder &builder, const Instruction &call, Register &top) const;
  void restore(Builder &builder, const Instruction &call, Register &top) const;
  /// Makes all that names a variable name its place in the frame.
  void placeVariables(Register &top) const;
  /// Gives a value to the registers that some path reads before it writes them. They would
  /// otherwise be live all around the loop.
  void clearUndefined(Builder &builder) const;

private:
  struct Site {
    SmallVector<Register *> stored, loaded;
    /// In order, the instructions that compute constants again.
    SmallVector<Instruction *> repeated;
  };

  void chooseCarrier(ArrayRef<Instruction *> calls, const ControlFlow &flow, const DefUse &defUse);
  void layOut(ArrayRef<Instruction *> calls);
  void transfer(Builder &builder, Opcode opcode, ArrayRef<Register *> registers,
                Register &top) const;

  Function &body_;
  Register *link_;
  uint64_t linkLimit_;
  /// An aligned pointer, if any, whose low bits hold the link wherever it is saved. Stores go
  /// through to L2, whose bandwidth bounds a deep walk.
  Register *carrier_ = nullptr;
  llvm::DenseMap<const Instruction *, Site> sites_;
  SmallVector<Register *> undefined_;
  llvm::DenseMap<const Symbol *, int32_t> offsets_;
  uint64_t size_ = 0;
  bool hasVariables_ = false;
  /// ptxas keeps the stack pointer a multiple of this.
  uint64_t alignment_ = 8;
};

} // namespace ptxopt
