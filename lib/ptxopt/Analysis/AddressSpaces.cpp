#include "ptxopt/Analysis/AddressSpaces.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

AddressSpaces::AddressSpaces(Function &function, AnalysisManager &analyses)
    : function_(function), facts_(function.registers().size()) {
  const auto &defUse = analyses.get<DefUse>(function);
  llvm::SetVector<Instruction *> pending;
  for (Register *reg : llvm::reverse(function.registers())) {
    // With 32-bit addresses an index cannot be told from a pointer.
    if (bitWidth(reg->type()) != 64 || reg->isVector() || defUse.isInSignature(*reg))
      facts_[reg->id()] = {Fact::Unknown};
    else
      pending.insert(defUse.writes(*reg).begin(), defUse.writes(*reg).end());
  }

  while (!pending.empty()) {
    Instruction &instruction = *pending.pop_back_val();
    Fact result = transfer(instruction);
    instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
      Fact &fact = facts_[reg.id()];
      if (writes(access) && meet(fact, result) != fact) {
        fact = meet(fact, result);
        pending.insert(defUse.reads(reg).begin(), defUse.reads(reg).end());
      }
    });
  }
}

StateSpace AddressSpaces::of(const Register &reg) const {
  return reg.id() < facts_.size() ? facts_[reg.id()].space : StateSpace::Generic;
}

StateSpace AddressSpaces::ofAddress(const Operand &address) const {
  if (auto *variable = dyn_cast_if_present<Variable>(address.symbol()))
    return variable->space == StateSpace::Reg ? StateSpace::Generic : variable->space;
  auto *reg = dyn_cast_if_present<Register>(address.symbol());
  return reg ? of(*reg) : StateSpace::Generic;
}

AddressSpaces::Fact AddressSpaces::meet(Fact a, Fact b) {
  if (a.kind == Fact::Unset || b.kind == Fact::Unset)
    return a.kind == Fact::Unset ? b : a;
  return a == b ? a : Fact{Fact::Unknown};
}

AddressSpaces::Fact AddressSpaces::add(Fact a, Fact b) {
  if (a.kind == Fact::Unset || b.kind == Fact::Unset)
    return {};
  if (a.kind == Fact::Index || b.kind == Fact::Index)
    return a.kind == Fact::Index ? b : a;
  return {Fact::Unknown};
}

AddressSpaces::Fact AddressSpaces::factOf(const Operand &operand) const {
  if (operand.is(Operand::Kind::Integer) && llvm::isInt<33>(operand.bits()))
    return {Fact::Index};
  auto *reg = operand.plain<Register>();
  return reg ? facts_[reg->id()] : Fact{Fact::Unknown};
}

AddressSpaces::Fact AddressSpaces::transfer(const Instruction &instruction) const {
  constexpr Fact unknown{Fact::Unknown}, index{Fact::Index};
  const Mnemonic &mnemonic = instruction.mnemonic();
  if (instruction.is(Opcode::Ld) && isPlainAccess(instruction) && function_.isKernel &&
      bitWidth(mnemonic.type()) == 64 &&
      llvm::is_contained(function_.signature.parameters, addressOf(instruction).symbol()))
    return {Fact::Pointer, StateSpace::Global};
  if (!mnemonic.isDescribed() || !isInteger(mnemonic.type()) ||
      !mnemonic.hasOnly({Modifier::Lo, Modifier::Wide}) || instruction.operands().empty() ||
      !instruction.operand(0).plain<Register>())
    return unknown;

  auto source = [&](unsigned position) { return factOf(instruction.operand(position)); };
  auto onlyIndex = [&](Fact fact) { return fact.kind == Fact::Pointer ? unknown : fact; };
  auto product = [&] {
    return mnemonic.has(Modifier::Wide) ? index : onlyIndex(add(source(1), source(2)));
  };
  switch (instruction.opcode()) {
  case Opcode::Cvta:
    return mnemonic.space() == StateSpace::Param ? unknown : Fact{Fact::Pointer, mnemonic.space()};
  case Opcode::Mov:
    return source(1);
  case Opcode::Selp:
    return meet(source(1), source(2));
  case Opcode::Add:
    return add(source(1), source(2));
  case Opcode::Sub:
    return add(source(1), onlyIndex(source(2)));
  case Opcode::Mul:
    return product();
  case Opcode::Mad:
    return add(product(), source(3));
  case Opcode::Shl:
    return instruction.operand(2).is(Operand::Kind::Integer) && instruction.operand(2).bits() < 32
               ? onlyIndex(source(1))
               : unknown;
  case Opcode::Cvt:
    return mnemonic.types().size() == 2 && isInteger(mnemonic.types()[1]) &&
                   bitWidth(mnemonic.types()[1]) <= 32
               ? index
               : unknown;
  default:
    return unknown;
  }
}

} // namespace ptxopt
