// Inserts new instructions.

#pragma once

#include "ptxopt/IR/CallSite.h"

namespace ptxopt {

/// Adds instructions one after another at a place in a function. They take the
/// source location of the instruction that the builder was made for.
class Builder {
public:
  /// Inserts before `position`.
  explicit Builder(Instruction &position)
      : block_(position.parent()), position_(position.getIterator()), origin_(&position) {}
  /// Appends to `block`.
  explicit Builder(BasicBlock &block, const Instruction *origin = nullptr)
      : block_(&block), position_(block.end()), origin_(origin) {}
  Builder(BasicBlock &block, BasicBlock::iterator position, const Instruction *origin)
      : block_(&block), position_(position), origin_(origin) {}

  /// Inserts at the end of `block`, but ahead of its terminator.
  static Builder beforeTerminator(BasicBlock &block) {
    return block.terminator() ? Builder(*block.terminator()) : Builder(block);
  }

  BasicBlock &block() const { return *block_; }
  Function &function() const { return block_->parent(); }
  Module &module() const { return function().module(); }

  /// `{a, b}`
  Operand vector(ArrayRef<Operand> elements);

  Instruction &insert(Instruction &instruction);
  Instruction &create(const Mnemonic &mnemonic, ArrayRef<Operand> operands,
                      const Operand *guard = nullptr);
  /// Adds `mnemonic result, sources...`, where the result is a new register.
  Register *compute(const Mnemonic &mnemonic, Type resultType, ArrayRef<Operand> sources);
  /// The same for an instruction that has one type and no other modifier, such as `add.u64`.
  Register *compute(Opcode opcode, Type type, ArrayRef<Operand> sources);

  /// `mov`, in the width of the destination.
  Instruction &move(Register &destination, Operand source, const Operand *guard = nullptr);
  /// `setp`, into a new predicate.
  Register *compare(Modifier comparison, Type type, Operand left, Operand right);
  /// `name` is as in "%tid.x". The result has the type of the special register.
  Register *readSpecialRegister(StringRef name);
  Register *load(StateSpace space, Type type, Operand address);
  Instruction &store(StateSpace space, Type type, Operand address, Operand value);
  Instruction &call(Function &callee, ArrayRef<CallValue> arguments,
                    ArrayRef<CallValue> results = {});
  /// Ends the block with a branch that is taken if `predicate` holds.
  Instruction &branchIf(Operand predicate, BasicBlock &taken, BasicBlock &otherwise);

private:
  BasicBlock *block_;
  BasicBlock::iterator position_;
  const Instruction *origin_;
};

} // namespace ptxopt
