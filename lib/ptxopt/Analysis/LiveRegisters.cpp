#include "ptxopt/Analysis/LiveRegisters.h"

namespace ptxopt {

LiveRegisters::LiveRegisters(Function &function, const ControlFlow &flow)
    : flow_(flow), atStart_(function.blockIdLimit(), llvm::BitVector(function.registers().size())) {
  for (bool grew = true; std::exchange(grew, false);)
    for (BasicBlock *block : llvm::reverse(flow.order())) {
      llvm::BitVector live = walkBack(*block, nullptr);
      grew |= std::exchange(atStart_[block->id()], live) != live;
    }
}

void LiveRegisters::forEachInstruction(Visitor visit) const {
  for (BasicBlock *block : llvm::reverse(flow_.order()))
    walkBack(*block, visit);
}

llvm::BitVector LiveRegisters::walkBack(BasicBlock &block, Visitor visit) const {
  llvm::BitVector live(atStart(block).size());
  for (BasicBlock *next : flow_.successors(block))
    live |= atStart(*next);
  // A function may also end without `ret`.
  if (Instruction *last = block.terminator();
      flow_.successors(block).empty() || (last && last->is(Opcode::Ret)))
    for (Variable *result : block.parent().signature.results)
      if (result->reg)
        live.set(result->reg->id());
  for (Instruction &instruction : llvm::reverse(block)) {
    if (visit)
      visit(instruction, live);
    for (bool isRead : {false, true})
      instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
        if (reads(access) == isRead)
          live[reg.id()] = isRead;
      });
  }
  return live;
}

} // namespace ptxopt
