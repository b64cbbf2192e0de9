#include "ptxopt/Analysis/Liveness.h"

#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

Liveness::Liveness(Function &function, AnalysisManager &analyses) {
  const auto &flow = analyses.get<ControlFlow>(function);
  const auto &defUse = analyses.get<DefUse>(function);
  std::vector<std::vector<Register *>> liveOut(function.blockIdLimit());

  // Walk back from each read to the writes. A block that does both is taken to write first.
  std::vector<Register *> visitedFor(function.blockIdLimit());
  for (Register *reg : function.registers()) {
    for (Instruction *write : defUse.writes(*reg))
      visitedFor[write->parent()->id()] = reg;
    SmallVector<BasicBlock *> pending;
    auto needAtStart = [&](BasicBlock *block) {
      if (std::exchange(visitedFor[block->id()], reg) != reg)
        pending.push_back(block);
    };
    for (Instruction *read : defUse.reads(*reg))
      needAtStart(read->parent());
    while (!pending.empty())
      for (BasicBlock *before : flow.predecessors(*pending.pop_back_val())) {
        if (auto &live = liveOut[before->id()]; live.empty() || live.back() != reg)
          live.push_back(reg);
        needAtStart(before);
      }
  }
  for (BasicBlock *block : flow.order())
    measure(*block, liveOut[block->id()]);
}

void Liveness::measure(BasicBlock &block, ArrayRef<Register *> liveOut) {
  auto weight = [](const Register &reg) -> unsigned {
    return reg.type() == Type::Pred ? 0 : llvm::divideCeil(reg.declaration().elementSize(), 4);
  };
  llvm::DenseSet<Register *> live(liveOut.begin(), liveOut.end());
  unsigned pressure = 0;
  for (Register *reg : liveOut)
    pressure += weight(*reg);

  for (Instruction &instruction : llvm::reverse(block)) {
    peak_ = std::max(peak_, pressure);
    instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
      if (access == Access::Write && live.erase(&reg))
        pressure -= weight(reg);
    });
    if (instruction.is(Opcode::Call))
      acrossCalls_[&instruction] = pressure;
    instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
      if (reads(access) && live.insert(&reg).second)
        pressure += weight(reg);
    });
  }
}

} // namespace ptxopt
