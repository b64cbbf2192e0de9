#include "ptxopt/Analysis/CodeSize.h"

namespace ptxopt {

static unsigned codeSize(const Instruction &instruction) {
  const Mnemonic &mnemonic = instruction.mnemonic();
  switch (instruction.opcode()) {
  case Opcode::Marker:
  case Opcode::Mov:
  case Opcode::Cvta:
  case Opcode::Ret:
    return 0;
  case Opcode::Ld:
  case Opcode::St:
    return mnemonic.space() != StateSpace::Param;
  case Opcode::Call:
    return 6;
  case Opcode::Div:
  case Opcode::Rem:
  case Opcode::Sqrt:
  case Opcode::Rcp:
    return mnemonic.has(Modifier::Approx) ? 2 : 12;
  default:
    return 1;
  }
}

bool isCostlyArithmetic(const Instruction &instruction) {
  return llvm::is_contained({Opcode::Div, Opcode::Sqrt, Opcode::Rcp}, instruction.opcode()) &&
         typeClass(instruction.mnemonic().type()) == TypeClass::Float &&
         !instruction.mnemonic().has(Modifier::Approx);
}

unsigned codeSize(const BasicBlock &block) {
  unsigned size = 0;
  for (const Instruction &instruction : block)
    size += codeSize(instruction);
  return size;
}

unsigned codeSize(const Function &function) {
  unsigned size = 0;
  for (const BasicBlock &block : function)
    size += codeSize(block);
  return size;
}

} // namespace ptxopt
