#include "ptxopt/IR/Builder.h"

#include "ptxopt/IR/Module.h"

namespace ptxopt {

/// The type of a register that can hold a value of `type`. No instruction computes in 8 bits.
static Type registerType(Type type) {
  return isInteger(type) ? bitsType(std::max(bitWidth(type), 16U)) : type;
}

Operand Builder::vector(ArrayRef<Operand> elements) {
  return module().composite(Operand::Kind::Vector, elements);
}

Instruction &Builder::insert(Instruction &instruction) {
  block_->insert(position_, instruction);
  if (origin_)
    instruction.setOrigin(origin_->loc(), origin_->sourceOffset());
  return instruction;
}

Instruction &Builder::create(const Mnemonic &mnemonic, ArrayRef<Operand> operands,
                             const Operand *guard) {
  return insert(module().createInstruction(mnemonic, operands, guard));
}

Register *Builder::compute(const Mnemonic &mnemonic, Type resultType, ArrayRef<Operand> sources) {
  Register *result = function().createRegister(registerType(resultType));
  SmallVector<Operand, 4> operands{result};
  llvm::append_range(operands, sources);
  create(mnemonic, operands);
  return result;
}

Register *Builder::compute(Opcode opcode, Type type, ArrayRef<Operand> sources) {
  return compute(Mnemonic::get(opcode, {}, StateSpace::Generic, type), type, sources);
}

Instruction &Builder::move(Register &destination, Operand source, const Operand *guard) {
  Type type = destination.type();
  if (type != Type::Pred)
    type = bitsType(bitWidth(type));
  // A 64-bit literal is rounded to fit only by a floating-point move.
  if (type == Type::B32 && source.is(Operand::Kind::Float64))
    type = Type::F32;
  return create(Mnemonic::get(Opcode::Mov, {}, StateSpace::Generic, type), {&destination, source},
                guard);
}

Register *Builder::compare(Modifier comparison, Type type, Operand left, Operand right) {
  return compute(Mnemonic::get(Opcode::Setp, comparison, StateSpace::Generic, type), Type::Pred,
                 {left, right});
}

Register *Builder::readSpecialRegister(StringRef name) {
  auto &special = module().create<SpecialRegister>(module().save(name),
                                                   *lookUpSpecialRegister(name.split('.').first));
  return compute(Opcode::Mov, special.info.type, Operand(&special));
}

Register *Builder::load(StateSpace space, Type type, Operand address) {
  return compute(Mnemonic::get(Opcode::Ld, {}, space, type), type, address);
}

Instruction &Builder::store(StateSpace space, Type type, Operand address, Operand value) {
  return create(Mnemonic::get(Opcode::St, {}, space, type), {address, value});
}

Instruction &Builder::call(Function &callee, ArrayRef<CallValue> arguments,
                           ArrayRef<CallValue> results) {
  return insert(createCall(module(), Mnemonic::get(Opcode::Call), &callee, arguments, results));
}

Instruction &Builder::branchIf(Operand predicate, BasicBlock &taken, BasicBlock &otherwise) {
  block_->setFallthrough(&otherwise);
  return create(Mnemonic::get(Opcode::Bra), Operand(&taken), &predicate);
}

} // namespace ptxopt
