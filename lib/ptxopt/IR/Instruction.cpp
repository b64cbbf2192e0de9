#include "ptxopt/IR/Instruction.h"

#include "ptxopt/IR/Function.h"

namespace ptxopt {

static_assert(sizeof(Instruction) == 48, "instructions are most of a module's memory");

OperandRole Instruction::role(unsigned index) const {
  if (!is(Opcode::Call))
    return mnemonic_->role(index);
  return index == 0 && operand(0).is(Operand::Kind::List) ? OperandRole::Def : OperandRole::Use;
}

static void visitRegisters(Operand &operand, Access access,
                           function_ref<void(Operand &, Register &, Access)> visit) {
  using Kind = Operand::Kind;
  if (operand.is(Kind::Address) || operand.is(Kind::Brackets) || operand.is(Kind::Index))
    access = Access::Read;
  else if (operand.is(Kind::Select) && writes(access))
    access = Access::ReadWrite;

  if (auto *reg = dyn_cast_if_present<Register>(operand.symbol()))
    visit(operand, *reg, access);
  for (Operand &element : operand.elements())
    visitRegisters(element, access, visit);
}

void Instruction::forEachRegister(function_ref<void(Operand &, Register &, Access)> visit) const {
  if (isMarker())
    return;
  if (Operand *predicate = guard())
    visitRegisters(*predicate, Access::Read, visit);
  for (unsigned index = 0; index != operandCount_; ++index) {
    OperandRole role = this->role(index);
    Access access = Access::Read;
    if (role == OperandRole::Def || role == OperandRole::UseDef)
      access = role == OperandRole::Def && !hasGuard_ ? Access::Write : Access::ReadWrite;
    visitRegisters(storage()[index], access, visit);
  }
}

void Instruction::forEachSymbol(function_ref<void(Operand &)> visit) const {
  for (Operand &operand : operandsAndGuard())
    operand.forEachLeaf([&](Operand &leaf) {
      if (!leaf.symbol())
        return;
      visit(leaf);
      if (auto *list = dyn_cast_if_present<TargetList>(leaf.symbol()))
        for (Operand &target : list->targets)
          visit(target);
    });
}

void Instruction::erase() {
  parent_->instructions_.remove(*this);
  parent_ = nullptr;
}

} // namespace ptxopt
