#include "ptxopt/Parse/BodyBuilder.h"

#include "ptxopt/IR/Intrinsics.h"
#include "ptxopt/Parse/Parser.h"

namespace ptxopt::parse {

void BodyBuilder::beginFunction(Function &function) {
  function_ = &function;
  block_ = &function.createBlock();
  isBlockClosed_ = false;
  fallsThrough_ = isAtStart_ = true;
  loc_ = nullptr;
  scopes_.beginFunction(function);
  for (ArrayRef<Variable *> list : {function.signature.results, function.signature.parameters})
    for (Variable *variable : list)
      scopes_.declareVariable(*variable);
}

void BodyBuilder::resolveLabels(Instruction &statement) {
  statement.forEachSymbol([&](Operand &operand) {
    auto *name = dyn_cast<UnresolvedName>(operand.symbol());
    if (!name)
      return;
    if (BasicBlock *label = scopes_.findLabel(*name))
      return operand.setSymbol(label);
    if (statement.is(Opcode::Call))
      if (Function *function = declareImplicitly(module_, name->name()))
        return operand.setSymbol(function);
    // A later ISA may have special registers that the table lacks.
    if (module_.version > describedPtxVersion && name->name().starts_with("%") &&
        !statement.isMarker() && !statement.isTerminator())
      return operand.setSymbol(&module_.create<SpecialRegister>(
          name->name(), SpecialRegisterInfo{Type::None, false, true}));
    if (statement.isTerminator() && &operand != statement.guard() &&
        &operand == &statement.operands().back())
      fail(name->position, "use of undefined label '" + name->name() + "'");
    OperandBuilder::failUndefined(*name);
  });
}

void BodyBuilder::endFunction() {
  flushLoc();
  // A guarded terminator always has a block to fall into.
  if (fallsThrough_ && isBlockClosed_)
    startBlock({});
  for (Instruction *statement : withDeferredNames_)
    resolveLabels(*statement);
  withDeferredNames_.clear();
  scopes_.endFunction();
}

void BodyBuilder::startBlock(StringRef name) {
  BasicBlock &next = function_->createBlock(nullptr, name);
  if (fallsThrough_)
    block_->setFallthrough(&next);
  block_ = &next;
  isBlockClosed_ = isAtStart_ = false;
  fallsThrough_ = true;
}

void BodyBuilder::append(Instruction &statement, const char *position) {
  if (isBlockClosed_)
    startBlock({});
  isAtStart_ = false;
  unusedLoc_ = nullptr;
  statement.setOrigin(loc_, position - module_.source().begin());
  block_->append(statement);
  if (operands_.takeDeferred())
    withDeferredNames_.push_back(&statement);
}

void BodyBuilder::appendMarker(Marker marker, ArrayRef<Operand> operands, const char *position) {
  if (operands.size() > Instruction::maxOperands)
    fail(position, "this statement has more than " + Twine(Instruction::maxOperands) + " operands");
  append(module_.createMarker(marker, operands), position);
}

void BodyBuilder::flushLoc() {
  if (unusedLoc_)
    appendMarker(Marker::Loc, {}, unusedLoc_);
}

void BodyBuilder::modifier(const Token &token) {
  if (spacedMnemonic_.empty())
    spacedMnemonic_ = first_.text;
  spacedMnemonic_ += token.text;
}

void BodyBuilder::endMnemonic() {
  if (!spacedMnemonic_.empty()) {
    mnemonic_ = &Mnemonic::get(spacedMnemonic_);
    spacedMnemonic_.clear();
    return;
  }
  const Mnemonic *&cached = mnemonics_[first_.text];
  if (!cached)
    cached = &Mnemonic::get(first_.text);
  mnemonic_ = cached;
}

void BodyBuilder::endInstruction() {
  MutableArrayRef<Operand> operands = operands_.all();
  if (operands.size() > Instruction::maxOperands)
    fail(first_, "this statement has more than " + Twine(Instruction::maxOperands) + " operands");
  if (mnemonic_->opcode() != Opcode::Call && mnemonic_->opcode() != Opcode::Unknown)
    for (Operand &operand : operands)
      operand = OperandBuilder::withoutParentheses(operand);

  Instruction &instruction =
      module_.createInstruction(*mnemonic_, operands, guard_ ? &*guard_ : nullptr);
  append(instruction, first_.text.begin());
  if (instruction.isTerminator()) {
    isBlockClosed_ = true;
    fallsThrough_ = guard_.has_value();
  }
  operands_.clear();
  guard_.reset();
}

void BodyBuilder::label() {
  flushLoc();
  startBlock(first_.text);
  scopes_.declare(*block_, first_.text.begin());
}

void BodyBuilder::prototype() {
  auto &prototype = module_.create<CallPrototype>(first_.text);
  prototype.signature = declarations_.takeFunctionHead().signature;
  scopes_.declare(prototype, first_.text.begin());
  appendMarker(Marker::Declare, Operand(&prototype), first_.text.begin());
}

TargetList &BodyBuilder::declareTargetList() {
  auto &list = module_.create<TargetList>(first_.text);
  list.targets = operands_.take();
  scopes_.declare(list, first_.text.begin());
  appendMarker(Marker::Declare, Operand(&list), first_.text.begin());
  return list;
}

void BodyBuilder::callTargets() {
  for (const Operand &target : operands_.all())
    OperandBuilder::needResolved(target);
  declareTargetList();
}

void BodyBuilder::branchTarget(const Token &name) { operands_.debugName(name); }

void BodyBuilder::branchTargetRange(const Token &count) {
  // Each label must be defined in the text, so its size bounds a true count.
  auto &prefix = cast<UnresolvedName>(*operands_.pop().symbol());
  uint64_t size = integerValue(count, UINT32_MAX);
  expandedTargets_ += size;
  if (expandedTargets_ > module_.source().size())
    fail(count, "the module cannot have that many labels");
  for (uint64_t index = 0; index != size; ++index)
    operands_.push(&scopes_.defer(module_.save(prefix.name() + Twine(index)), prefix.position),
                   count);
}

void BodyBuilder::branchTargets() {
  if (operands_.all().empty())
    fail(first_, "a list of branch targets needs at least one label");
  declareTargetList().isForBranches = true;
  withDeferredNames_.push_back(&*std::prev(block_->end()));
}

void BodyBuilder::openScope(const Token &brace) {
  if (scopes_.depth() >= maxNesting)
    fail(brace, "nesting is deeper than " + Twine(maxNesting) + " levels");
  appendMarker(Marker::ScopeBegin, {}, brace.text.begin());
  scopes_.open();
}

void BodyBuilder::closeScope(const Token &brace) {
  scopes_.close();
  appendMarker(Marker::ScopeEnd, {}, brace.text.begin());
}

void BodyBuilder::addVariables() {
  for (Variable *variable : declarations_.variables()) {
    if (isAtStart_)
      function_->locals.push_back(variable);
    else
      appendMarker(Marker::Declare, Operand(variable), variable->name().begin());
  }
}

void BodyBuilder::pragma(const Token &end) {
  appendMarker(Marker::Pragma, operands_.all(), end.text.begin());
  operands_.clear();
}

void BodyBuilder::debugText(const Token &line) {
  appendMarker(Marker::Verbatim, Operand::word(line.text), line.text.begin());
}

void BodyBuilder::target(const Token &end) {
  StringRef text(first_.text.begin(), end.text.end() - first_.text.begin());
  appendMarker(Marker::Verbatim, Operand::word(text), text.begin());
}

void BodyBuilder::keyword(const Token &token, StringRef expected) {
  if (token.text != expected)
    fail(token, "expected '" + expected + "', found '" + token.text + "'");
}

SourcePosition BodyBuilder::position(ArrayRef<Operand> numbers) const {
  for (const Operand &number : numbers.take_front(3))
    if (number.bits() > UINT32_MAX)
      fail(first_, "a file, line or column number must fit in 32 bits");
  return {static_cast<uint32_t>(numbers[0].bits()), static_cast<uint32_t>(numbers[1].bits()),
          static_cast<uint32_t>(numbers[2].bits())};
}

void BodyBuilder::loc() {
  flushLoc();
  auto key = [](SourcePosition at) { return std::tuple(at.file, at.line, uint64_t(at.column)); };
  ArrayRef<Operand> parts = operands_.all();
  auto &loc = module_.create<DebugLoc>(position(parts));
  if (parts.size() > 3) {
    if (!parts[3].symbol())
      fail(first_, "the offset of 'function_name' must fit in 32 bits");
    loc.functionName = parts[3].symbol();
    loc.functionNameOffset = parts[3].offset();
    SourcePosition caller = position(parts.drop_front(4));
    loc.inlinedAt = latestLocAt_.lookup(key(caller));
    if (!loc.inlinedAt)
      loc.inlinedAt = &module_.create<DebugLoc>(caller);
    inlinedLocs_.push_back(&loc);
  }
  latestLocAt_[key(loc.position)] = loc_ = &loc;
  unusedLoc_ = first_.text.begin();
  isAtStart_ = false;
  operands_.clear();
}

} // namespace ptxopt::parse
