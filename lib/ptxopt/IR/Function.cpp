#include "ptxopt/IR/Function.h"

#include "ptxopt/IR/Module.h"

namespace ptxopt {

void BasicBlock::moveTail(iterator first, BasicBlock &other) {
  for (Instruction &instruction : llvm::make_range(first, end()))
    instruction.parent_ = &other;
  other.instructions_.splice(other.end(), instructions_, first, end());
}

BasicBlock &BasicBlock::split(iterator first) {
  BasicBlock &tail = parent_->createBlock(this);
  moveTail(first, tail);
  tail.fallthrough_ = std::exchange(fallthrough_, &tail);
  return tail;
}

Instruction *BasicBlock::terminator() const {
  if (empty() || !instructions_.back().isTerminator())
    return nullptr;
  return const_cast<Instruction *>(&instructions_.back());
}

SmallVector<BasicBlock *, 2> BasicBlock::successors() const {
  SmallVector<BasicBlock *, 2> blocks;
  if (Instruction *last = terminator())
    last->forEachSymbol([&](Operand &operand) {
      if (auto *target = dyn_cast<BasicBlock>(operand.symbol()))
        blocks.push_back(target);
    });
  if (fallthrough_)
    blocks.push_back(fallthrough_);
  return blocks;
}

void BasicBlock::redirectEdges(function_ref<BasicBlock *(BasicBlock *)> replacement) {
  if (Instruction *last = terminator())
    last->forEachSymbol([&](Operand &operand) {
      if (auto *target = dyn_cast<BasicBlock>(operand.symbol()))
        operand.setSymbol(replacement(target));
    });
  if (fallthrough_)
    fallthrough_ = replacement(fallthrough_);
}

BasicBlock &Function::createBlock(BasicBlock *after, StringRef name) {
  auto &block = module_->create<BasicBlock>(name, blockIdLimit_++, *this);
  blocks_.insert(after ? std::next(after->getIterator()) : end(), block);
  return block;
}

void Function::moveBlockAfter(BasicBlock &block, BasicBlock &after) {
  blocks_.remove(block);
  blocks_.insert(std::next(after.getIterator()), block);
}

void Function::forEachInstruction(function_ref<void(Instruction &)> visit) {
  for (BasicBlock &block : blocks_)
    for (Instruction &instruction : llvm::make_early_inc_range(block))
      if (!instruction.isMarker())
        visit(instruction);
}

void Function::forEachOwnSymbol(function_ref<void(Symbol &)> visit) {
  for (ArrayRef<Variable *> list : {signature.results, signature.parameters, ArrayRef(locals)})
    for (Variable *variable : list)
      visit(*variable);
  for (BasicBlock &block : blocks_) {
    visit(block);
    for (Instruction &statement : block)
      if (statement.marker() == Marker::Declare)
        visit(*statement.operand(0).symbol());
  }
}

Register &Function::addRegister(StringRef name, Variable &declaration) {
  auto &reg = module_->create<Register>(name, registers_.size(), declaration);
  registers_.push_back(&reg);
  return reg;
}

/// The range that holds new registers of one type. Earlier runs of ptxopt may have declared it.
static Variable &findOrDeclareRange(Function &function, Type type, unsigned vectorWidth) {
  std::string name = "%ptxopt_";
  if (vectorWidth > 1)
    name += "v" + std::to_string(vectorWidth);
  name += spelling(type).drop_front();
  name += '_';
  for (Variable *local : function.locals)
    if (local->isRange() && local->name() == name)
      return *local;

  Module &module = function.module();
  auto &range = module.create<Variable>(module.save(name));
  range.space = StateSpace::Reg;
  range.type = type;
  range.vectorWidth = vectorWidth;
  range.rangeCount = 0;
  range.isLocal = true;
  function.locals.push_back(&range);
  return range;
}

Register *Function::createRegister(Type type, unsigned vectorWidth) {
  auto *range = llvm::find_if(freshRanges_, [&](const Variable *candidate) {
    return candidate->type == type && candidate->vectorWidth == vectorWidth;
  });
  if (range == freshRanges_.end())
    range = &freshRanges_.emplace_back(&findOrDeclareRange(*this, type, vectorWidth));
  return &addRegister(module_->save((*range)->name() + Twine((*range)->rangeCount++)), **range);
}

Register *Function::createRegisterLike(const Register &model) {
  const Variable &declaration = model.declaration();
  if (declaration.qualifiers.empty())
    return createRegister(declaration.type, declaration.vectorWidth);
  // Words that ptxopt does not know, such as a new type, have to come along.
  Variable &local = createLocalLike(declaration);
  local.rangeCount = Variable::notARange;
  return local.reg = &addRegister(local.name(), local);
}

Variable &Function::createLocalLike(const Variable &model) {
  auto &local = module_->create<Variable>(model);
  local.setName(module_->uniqueLocalName());
  local.isLocal = true;
  locals.push_back(&local);
  return local;
}

} // namespace ptxopt
