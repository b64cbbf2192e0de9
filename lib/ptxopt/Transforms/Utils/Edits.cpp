#include "ptxopt/Transforms/Utils/Edits.h"

#include "ptxopt/IR/Module.h"

namespace ptxopt {

void resolveGuard(Instruction &instruction, bool holds) {
  if (!holds)
    return instruction.erase();
  instruction.dropGuard();
  if (instruction.isTerminator())
    instruction.parent()->setFallthrough(nullptr);
}

bool isScalar(const Register &reg) {
  unsigned width = bitWidth(reg.type());
  return !reg.isVector() && (reg.type() == Type::Pred || (width >= 16 && width <= 64));
}

Operand materialize(Builder &builder, const SymbolicValue &constant) {
  Operand offset = Operand::integer(constant.offset);
  if (constant.isNumber())
    return offset;
  Type type = builder.module().pointerType();
  Register *value = builder.compute(Opcode::Mov, type, Operand(constant.base));
  if (constant.conversion == SymbolicValue::Conversion::ToGeneric)
    value = builder.compute(Mnemonic::get(Opcode::Cvta, {}, constant.space, type), type,
                            Operand(value));
  return constant.offset ? builder.compute(Opcode::Add, type, {value, offset}) : value;
}

Register *resize(Builder &builder, Register &value, unsigned fromWidth, unsigned toWidth,
                 bool isSigned) {
  if (fromWidth == toWidth)
    return &value;
  StringRef sign = isSigned ? ".s" : ".u";
  return builder.compute(Mnemonic::get("cvt" + sign + Twine(toWidth) + sign + Twine(fromWidth)),
                         bitsType(toWidth), Operand(&value));
}

void copyStatements(const BasicBlock &from, BasicBlock &to) {
  for (const Instruction &statement : from)
    to.append(to.parent().module().clone(statement));
  to.setFallthrough(from.fallthrough());
}

BasicBlock &copyBlocksFor(ArrayRef<BasicBlock *> sources, ArrayRef<BasicBlock *> blocks,
                          BasicBlock &after) {
  llvm::SmallDenseMap<BasicBlock *, BasicBlock *> copies;
  BasicBlock *last = &after;
  for (BasicBlock *block : blocks)
    copies[block] = last = &after.parent().createBlock(last);
  auto toCopy = [&](BasicBlock *target) {
    BasicBlock *copy = copies.lookup(target);
    return copy ? copy : target;
  };
  for (BasicBlock *block : blocks) {
    copyStatements(*block, *copies[block]);
    copies[block]->redirectEdges(toCopy);
  }
  for (BasicBlock *source : sources)
    source->redirectEdges(toCopy);
  return *last;
}

Operand &pointerArgument(Instruction &call, unsigned index) {
  Operand &arguments = *std::next(&CallSite::calleeOf(call));
  return arguments.elements()[index].elements()[1].elements()[0];
}

void allowDivergence(BasicBlock &block) {
  if (Instruction *last = block.terminator(); last && last->mnemonic().has(Modifier::Uni))
    last->setMnemonic(Mnemonic::get(last->is(Opcode::Brx) ? "brx.idx" : spelling(last->opcode())));
}

BasicBlock &insertColdBlock(Instruction &position, Operand predicate) {
  BasicBlock &before = *position.parent();
  BasicBlock &after = before.split(position.getIterator());
  BasicBlock &cold = before.parent().createBlock();
  Builder(before, &position).branchIf(predicate, cold, after);
  cold.setFallthrough(&after);
  return cold;
}

} // namespace ptxopt
