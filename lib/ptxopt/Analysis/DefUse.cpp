#include "ptxopt/Analysis/DefUse.h"

#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace ptxopt {

DefUse::DefUse(Function &function, AnalysisManager &analyses)
    : mentions_(function.registers().size() + 1) {
  for (ArrayRef<Variable *> own : {function.signature.results, function.signature.parameters})
    for (Variable *variable : own)
      if (variable->reg) {
        mentions_[variable->reg->id()].isInSignature = true;
        mentions_[variable->reg->id()].isValue = false;
      }

  // In this order a value's definition is met before its uses.
  const auto &flow = analyses.get<ControlFlow>(function);
  for (BasicBlock *block : flow.order())
    for (Instruction &instruction : *block)
      record(instruction, flow);
  for (BasicBlock &block : function)
    if (!flow.isReachable(block))
      for (Instruction &instruction : block)
        record(instruction, flow);
}

void DefUse::record(Instruction &instruction, const ControlFlow &flow) {
  const BasicBlock &block = *instruction.parent();
  instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
    Mentions &mentions = mentions_[reg.id()];
    if (ptxopt::reads(access)) {
      if (mentions.reads.empty() || mentions.reads.back() != &instruction)
        mentions.reads.push_back(&instruction);
      if (mentions.writes.empty() || mentions.writes.front() == &instruction ||
          !flow.dominates(*mentions.writes.front()->parent(), block))
        mentions.isValue = false;
    }
    if (ptxopt::writes(access)) {
      bool isRepeated = !mentions.writes.empty() && mentions.writes.back() == &instruction;
      mentions.isUpdated |= access == Access::ReadWrite || isRepeated;
      mentions.isValue &= mentions.writes.empty() && !mentions.isUpdated && flow.isReachable(block);
      if (!isRepeated)
        mentions.writes.push_back(&instruction);
    }
  });
}

bool isPhi(const Register &reg, const DefUse &defUse, const ControlFlow &flow) {
  auto isCopy = [](Instruction *copy) {
    return copy->is(Opcode::Mov) && copy->mnemonic().isPure() && !copy->guard() &&
           copy->operand(0).plain<Register>() && copy->operand(1).plain<Register>();
  };
  if (defUse.reads(reg).size() != 1 || !isCopy(defUse.reads(reg)[0]))
    return false;
  BasicBlock &block = *defUse.reads(reg)[0]->parent();
  llvm::SmallPtrSet<BasicBlock *, 8> sources(flow.predecessors(block).begin(),
                                             flow.predecessors(block).end());
  // Where the block is its own predecessor, the copy for that edge must follow the read.
  auto precedesRead = [&](Instruction *write) {
    return write->parent() == &block &&
           std::any_of(block.begin(), defUse.reads(reg)[0]->getIterator(),
                       [&](const Instruction &earlier) { return &earlier == write; });
  };
  return sources.size() > 1 && llvm::all_of(defUse.writes(reg), [&](Instruction *write) {
           return isCopy(write) && !precedesRead(write) && sources.erase(write->parent());
         });
}

void forEachSource(Register &start, const DefUse &defUse, ArrayRef<Opcode> transparent,
                   function_ref<void(Instruction &)> visit) {
  llvm::SmallSetVector<Register *, 8> registers;
  registers.insert(&start);
  for (size_t next = 0; next < registers.size(); ++next)
    for (Instruction *write : defUse.writes(*registers[next])) {
      if (!llvm::is_contained(transparent, write->opcode())) {
        visit(*write);
        continue;
      }
      write->forEachRegister([&](Operand &, Register &source, Access access) {
        if (access == Access::Read && source.type() != Type::Pred)
          registers.insert(&source);
      });
    }
}

} // namespace ptxopt
