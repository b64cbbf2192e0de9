// coalesce-copies: gives the two sides of a copy one register, where they are never needed with
// different values. It undoes split-registers, and so comes last.
//
// ptxas removes most copies itself, but leaves many in the loop of a flattened recursion, where
// every value passes through several joins in each round. Only functions with such a loop are
// changed.

#include "ptxopt/Analysis/DefUse.h"
#include "ptxopt/Analysis/LiveRegisters.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/FunctionPass.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {
namespace {

/// The table of conflicts grows with the square of this.
constexpr size_t mostRegisters = 8192;

bool isBits(const Register &reg) { return typeClass(reg.type()) == TypeClass::Bits; }

class Coalescer {
public:
  Coalescer(Function &function, PassContext &context)
      : function_(function), flow_(context.get<ControlFlow>(function)),
        defUse_(context.get<DefUse>(function)), live_(function, flow_) {}

  Changed run() {
    findCopies();
    if (copies_.empty() || registers_.size() > mostRegisters)
      return Changed::Nothing;
    findConflicts();
    for (Instruction *copy : copies_)
      merge(leaderOf(copy->operand(0)), leaderOf(copy->operand(1)));
    function_.forEachInstruction([&](Instruction &instruction) {
      instruction.forEachRegister([&](Operand &operand, Register &reg, Access) {
        if (indices_.contains(&reg))
          operand.setSymbol(registers_[leaderOf(operand)]);
      });
    });
    for (Instruction *copy : copies_)
      if (copy->operand(0) == copy->operand(1))
        copy->erase();
    return Changed::Instructions;
  }

private:
  /// ptxas 13.0 may drop a constant's assignment to a register that is undefined on another path,
  /// so such a register takes on no further values.
  bool canMerge(const Operand &operand) const {
    auto *reg = operand.plain<Register>();
    return reg && !reg->isVector() && !defUse_.isInSignature(*reg) &&
           !live_.atStart(function_.entry()).test(reg->id());
  }

  void findCopies() {
    for (BasicBlock *block : flow_.order())
      for (Instruction &each : *block)
        if (each.is(Opcode::Mov) && !each.guard() && canMerge(each.operand(0)) &&
            canMerge(each.operand(1))) {
          copies_.insert(&each);
          for (const Operand &side : each.operands())
            if (indices_.try_emplace(side.plain<Register>(), registers_.size()).second) {
              leaders_.push_back(registers_.size());
              registers_.push_back(side.plain<Register>());
            }
        }
  }

  /// Two registers conflict if one is written while the other is needed, unless by a copy of it.
  void findConflicts() {
    conflicts_.assign(registers_.size(), llvm::BitVector(registers_.size()));
    live_.forEachInstruction([&](Instruction &instruction, const llvm::BitVector &liveAfter) {
      Symbol *copied = copies_.contains(&instruction) ? instruction.operand(1).symbol() : nullptr;
      SmallVector<Register *, 4> written;
      instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
        if (writes(access) && indices_.contains(&reg))
          written.push_back(&reg);
      });
      for (Register *reg : written) {
        for (unsigned id : liveAfter.set_bits())
          if (Register *other = function_.registers()[id]; other != copied)
            addConflict(*reg, *other);
        for (Register *other : written)
          addConflict(*reg, *other);
      }
    });
  }

  void addConflict(Register &a, Register &b) {
    if (auto other = indices_.find(&b); other != indices_.end()) {
      conflicts_[indices_[&a]].set(other->second);
      conflicts_[other->second].set(indices_[&a]);
    }
  }

  unsigned leaderOf(const Operand &operand) {
    unsigned index = indices_[cast<Register>(operand.symbol())];
    while (leaders_[index] != index)
      index = leaders_[index] = leaders_[leaders_[index]];
    return index;
  }

  /// A register of a bit type can stand for any of its width.
  void merge(unsigned kept, unsigned merged) {
    if (!isBits(*registers_[kept]))
      std::swap(kept, merged);
    Type type = registers_[kept]->type(), other = registers_[merged]->type();
    if (kept == merged || conflicts_[kept].test(merged) ||
        (isBits(*registers_[kept]) ? bitWidth(type) != bitWidth(other) : type != other))
      return;
    leaders_[merged] = kept;
    conflicts_[kept] |= conflicts_[merged];
    for (unsigned each : llvm::to_vector(conflicts_[merged].set_bits()))
      conflicts_[each].set(kept);
  }

  Function &function_;
  const ControlFlow &flow_;
  const DefUse &defUse_;
  LiveRegisters live_;
  llvm::SetVector<Instruction *> copies_;
  /// The registers that copies name. The tables below have one entry for each.
  std::vector<Register *> registers_;
  llvm::DenseMap<Register *, unsigned> indices_;
  std::vector<unsigned> leaders_;
  std::vector<llvm::BitVector> conflicts_;
};

Changed coalesceCopies(Function &function, PassContext &context) {
  bool hasLoop = false, isUnderstood = true;
  function.forEachInstruction([&](Instruction &each) {
    hasLoop |= each.is(Opcode::Alloca);
    // Such an instruction may use its registers after it has been issued.
    isUnderstood &=
        each.isMarker() ||
        !llvm::is_contained({Opcode::Unknown, Opcode::Wgmma, Opcode::Tcgen05}, each.opcode());
  });
  return hasLoop && isUnderstood ? Coalescer(function, context).run() : Changed::Nothing;
}

} // namespace

std::unique_ptr<Pass> createCoalesceCopiesPass(PassOptions &options) {
  return makeFunctionPass(options, coalesceCopies);
}

} // namespace ptxopt
