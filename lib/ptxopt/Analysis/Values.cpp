#include "ptxopt/Analysis/Values.h"

#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MathExtras.h"

namespace ptxopt {

using Conversion = SymbolicValue::Conversion;
using MaybeValue = std::optional<SymbolicValue>;

static SymbolicValue number(uint64_t bits) { return {nullptr, static_cast<int64_t>(bits)}; }

static SymbolicValue plus(SymbolicValue value, uint64_t offset) {
  value.offset = static_cast<int64_t>(value.offset + offset);
  return value;
}

/// The number as an instruction of that type reads it.
static uint64_t extend(int64_t bits, Type type) {
  unsigned width = bitWidth(type);
  return typeClass(type) == TypeClass::Signed ? llvm::SignExtend64(bits, width)
                                              : bits & llvm::maskTrailingOnes<uint64_t>(width);
}

static bool isScalarInteger(Type type) { return isInteger(type) && bitWidth(type) <= 64; }

/// Whether the value is an address that no other function or variable has, and not null.
static bool isOwnAddress(const SymbolicValue &value) {
  // A kernel's address reads as 0.
  if (auto *function = value.plain<Function>())
    return function->resolveAlias().isDefined() && !function->isKernel;
  auto *variable = dyn_cast_if_present<Variable>(value.base);
  return variable && value.conversion == Conversion::ToGeneric &&
         variable->linkage != Linkage::Extern &&
         uint64_t(value.offset) < variable->size().value_or(0);
}

std::optional<bool> areEqual(const SymbolicValue &a, const SymbolicValue &b) {
  if (a.base == b.base && a.conversion == b.conversion && a.space == b.space)
    return a.offset == b.offset;
  auto *f = a.plain<Function>(), *g = b.plain<Function>();
  // The linker may give a weak alias a body of its own.
  if (f && g && &f->resolveAlias() == &g->resolveAlias())
    return std::nullopt;
  if (isOwnAddress(a) && isOwnAddress(b))
    return false;
  if ((isOwnAddress(a) && b == number(0)) || (isOwnAddress(b) && a == number(0)))
    return false;
  return std::nullopt;
}

static MaybeValue convertAddress(SymbolicValue value, const Mnemonic &mnemonic) {
  Conversion wanted = mnemonic.has(Modifier::To) ? Conversion::FromGeneric : Conversion::ToGeneric;
  if (value.isNumber() || isa<Function>(value.base))
    return std::nullopt;
  if (value.conversion == Conversion::None)
    return SymbolicValue{value.base, value.offset, wanted, mnemonic.space()};
  if (value.conversion != wanted && value.space == mnemonic.space())
    return SymbolicValue{value.base, value.offset};
  return std::nullopt;
}

/// Whether `value | bits` is `value + bits`, which is how nvcc reaches into an aligned object.
static bool orAdds(const SymbolicValue &value, uint64_t bits) {
  auto *variable = dyn_cast_if_present<Variable>(value.base);
  return variable && bits < variable->effectiveAlignment() && !(value.offset & bits);
}

static MaybeValue evaluateBinary(const Instruction &instruction, ValueLookup of) {
  const Mnemonic &mnemonic = instruction.mnemonic();
  MaybeValue left = of(instruction.operand(1)), right = of(instruction.operand(2));
  if (!left || !right || !mnemonic.hasOnly({Modifier::Lo, Modifier::Wide}))
    return std::nullopt;
  if (left->isNumber() && (instruction.is(Opcode::Add) || instruction.is(Opcode::Or)))
    std::swap(left, right);
  if (!right->isNumber())
    return std::nullopt;

  Type type = mnemonic.type();
  bool isPredicate = type == Type::Pred;
  uint64_t a = isPredicate ? left->offset != 0 : extend(left->offset, type);
  uint64_t b = isPredicate ? right->offset != 0 : extend(right->offset, type);
  if (instruction.is(Opcode::Add) || (instruction.is(Opcode::Or) && orAdds(*left, b)))
    return plus(*left, b);
  if (instruction.is(Opcode::Sub))
    return plus(*left, -b);
  if (!left->isNumber())
    return std::nullopt;

  auto shift = static_cast<uint32_t>(right->offset);
  switch (instruction.opcode()) {
  case Opcode::Mul:
    return number(a * b);
  case Opcode::And:
    return number(a & b);
  case Opcode::Or:
    return number(a | b);
  case Opcode::Xor:
    return number(a ^ b);
  case Opcode::Shl:
    return number(shift < 64 ? a << shift : 0);
  case Opcode::Shr:
    if (typeClass(type) == TypeClass::Signed)
      return number(static_cast<int64_t>(a) >> std::min(shift, 63U));
    return number(shift < 64 ? a >> shift : 0);
  default:
    return std::nullopt;
  }
}

static MaybeValue evaluateComparison(const Instruction &instruction, ValueLookup of) {
  using enum Modifier;
  const Mnemonic &mnemonic = instruction.mnemonic();
  Type type = mnemonic.type();
  if (instruction.operands().size() != 3 || !isScalarInteger(type) ||
      !mnemonic.hasOnly({Eq, Ne, Lt, Le, Gt, Ge}))
    return std::nullopt;
  MaybeValue left = of(instruction.operand(1)), right = of(instruction.operand(2));
  if (!left || !right)
    return std::nullopt;
  for (MaybeValue *side : {&left, &right})
    (*side)->offset = llvm::SignExtend64((*side)->offset, bitWidth(type));

  if (mnemonic.has(Eq) || mnemonic.has(Ne)) {
    std::optional<bool> equal = areEqual(*left, *right);
    return equal ? MaybeValue(number(*equal == mnemonic.has(Eq))) : std::nullopt;
  }
  if (!left->isNumber() || !right->isNumber())
    return std::nullopt;
  auto order = typeClass(type) == TypeClass::Signed
                   ? left->offset <=> right->offset
                   : extend(left->offset, type) <=> extend(right->offset, type);
  if (order == 0)
    return number(mnemonic.has(Le) || mnemonic.has(Ge));
  return number((order < 0) == (mnemonic.has(Lt) || mnemonic.has(Le)));
}

static MaybeValue evaluateLoad(const Instruction &instruction, ValueLookup of) {
  const Mnemonic &mnemonic = instruction.mnemonic();
  if (!instruction.operand(1).is(Operand::Kind::Address) || !mnemonic.hasOnly(Modifier::Nc))
    return std::nullopt;
  MaybeValue address = of(instruction.operand(1));
  auto *vtable = address ? dyn_cast_if_present<Variable>(address->base) : nullptr;
  if (!vtable || !isVtable(*vtable))
    return std::nullopt;
  auto word = loadFromVtable(*vtable, address->offset, byteSize(mnemonic.type()));
  return word ? of(*word) : std::nullopt;
}

static MaybeValue evaluateUnextended(const Instruction &instruction, ValueLookup of) {
  const Mnemonic &mnemonic = instruction.mnemonic();
  Type type = mnemonic.type();
  if (!mnemonic.isDescribed() || instruction.operands().size() < 2 || mnemonic.vectorWidth() != 1)
    return std::nullopt;
  if (instruction.is(Opcode::Ld))
    return evaluateLoad(instruction, of);
  if (instruction.is(Opcode::Setp))
    return evaluateComparison(instruction, of);

  MaybeValue first = of(instruction.operand(1));
  switch (instruction.opcode()) {
  case Opcode::Mov:
    // An integer in a floating-point move would be converted.
    if (!instruction.operand(1).is(Operand::Kind::Symbol) && typeClass(type) == TypeClass::Float)
      return std::nullopt;
    return instruction.operand(1).is(Operand::Kind::Address) ? std::nullopt : first;
  case Opcode::Cvta:
    return first && mnemonic.hasOnly(Modifier::To) ? convertAddress(*first, mnemonic)
                                                   : std::nullopt;
  case Opcode::Selp:
    if (MaybeValue condition = of(instruction.operand(3)); condition && condition->isNumber())
      return isScalarInteger(type) ? of(instruction.operand(condition->offset ? 1 : 2))
                                   : std::nullopt;
    return std::nullopt;
  case Opcode::Cvt:
    if (first && first->isNumber() && mnemonic.hasOnly() && mnemonic.types().size() == 2 &&
        llvm::all_of(mnemonic.types(), isScalarInteger))
      return number(extend(first->offset, mnemonic.types()[1]));
    return std::nullopt;
  case Opcode::Not:
    if (first && first->isNumber())
      return number(type == Type::Pred ? !first->offset : ~first->offset);
    return std::nullopt;
  default:
    if (instruction.operands().size() == 3 && (isScalarInteger(type) || type == Type::Pred))
      return evaluateBinary(instruction, of);
    return std::nullopt;
  }
}

MaybeValue evaluate(const Instruction &instruction, ValueLookup of) {
  auto *result =
      instruction.operands().empty() ? nullptr : instruction.operand(0).plain<Register>();
  unsigned width = result && !result->isVector() ? bitWidth(result->type()) : 0;
  // An instruction may write a wider register than its type, and then extends.
  bool isExact = width == bitWidth(instruction.mnemonic().type()) || instruction.is(Opcode::Setp) ||
                 instruction.mnemonic().has(Modifier::Wide);
  MaybeValue value =
      isExact && width && width <= 64 ? evaluateUnextended(instruction, of) : std::nullopt;
  if (value)
    value->offset = width == 1 ? value->offset != 0 : llvm::SignExtend64(value->offset, width);
  return value;
}

Values::Values(Function &function, AnalysisManager &analyses)
    : defUse_(analyses.get<DefUse>(function)), values_(function.registers().size()),
      sources_(values_.size()) {
  for (BasicBlock *block : analyses.get<ControlFlow>(function).order())
    for (Instruction &instruction : *block)
      instruction.forEachRegister([&](Operand &operand, Register &reg, Access access) {
        if (access != Access::Write || !defUse_.definition(reg) || reg.isVector())
          return;
        MaybeValue value;
        if (&operand == &instruction.operand(0))
          value = evaluate(instruction, [&](const Operand &source) { return of(source); });
        if (value && instruction.is(Opcode::Mov))
          if (auto *source = instruction.operand(1).plain<Register>())
            sources_[reg.id()] = &copiedFrom(*source);
        values_[reg.id()] = value.value_or(SymbolicValue{&reg});
      });
}

MaybeValue Values::of(const Operand &operand) const {
  if (operand.is(Operand::Kind::Integer))
    return number(operand.bits());
  Symbol *symbol = operand.symbol();
  if (!symbol || operand.has(Operand::Minus))
    return std::nullopt;
  if (auto *reg = dyn_cast<Register>(symbol)) {
    MaybeValue value = reg->id() < values_.size() ? values_[reg->id()] : std::nullopt;
    if (value && operand.has(Operand::Not))
      return value->isNumber() ? MaybeValue(number(!value->offset)) : std::nullopt;
    return value ? MaybeValue(plus(*value, operand.offset())) : std::nullopt;
  }
  if (auto *variable = dyn_cast<Variable>(symbol)) {
    if (variable->space == StateSpace::Reg || typeClass(variable->type) == TypeClass::Opaque)
      return std::nullopt;
    if (operand.has(Operand::Generic))
      return SymbolicValue{variable, operand.offset(), Conversion::ToGeneric, variable->space};
  } else if (!isa<Function>(symbol)) {
    return std::nullopt;
  }
  return SymbolicValue{symbol, operand.offset()};
}

std::optional<int64_t> Values::numberIn(const Operand &operand) const {
  MaybeValue value = of(operand);
  return value && value->isNumber() ? std::optional(value->offset) : std::nullopt;
}

Register *Values::registerIn(const Operand &operand) const {
  MaybeValue value = of(operand);
  return value ? value->plain<Register>() : nullptr;
}

Instruction *Values::origin(const Operand &operand) const {
  Register *reg = registerIn(operand);
  return reg ? defUse_.definition(*reg) : nullptr;
}

/// The address that an instruction copies, or to which it adds an index. A distance in bytes does
/// not count, as it may lead to another object.
static const Operand *indexedBy(const Instruction &write, const Values &values) {
  auto isIndex = [&](const Operand &term) {
    MaybeValue value = values.of(term);
    const Instruction *product = value && value->base ? values.origin(value->base) : nullptr;
    return (value && value->isNumber()) ||
           (product && (product->is(Opcode::Mul) || product->is(Opcode::Shl)));
  };
  if (llvm::any_of(write.operands(), std::mem_fn(&Operand::isComposite)))
    return nullptr;
  if (write.is(Opcode::Mov) || (write.is(Opcode::Add) && isIndex(write.operand(2))))
    return &write.operand(1);
  return write.is(Opcode::Add) && isIndex(write.operand(1)) ? &write.operand(2) : nullptr;
}

Variable *Values::localBehind(Register &pointer) const {
  auto [known, isNew] = locals_.try_emplace(&pointer);
  if (SmallVector<Register *> path; isNew)
    known->second = localBehind(&pointer, path).value_or(nullptr);
  return known->second;
}

std::optional<Variable *> Values::localBehind(const Operand &pointer,
                                              SmallVectorImpl<Register *> &path) const {
  constexpr size_t longestPath = 4, mostWrites = 2;
  MaybeValue value = of(pointer);
  Symbol *base = value ? value->base : pointer.symbol();
  if (auto *variable = dyn_cast_if_present<Variable>(base))
    return variable->space == StateSpace::Local ? std::optional(variable) : std::nullopt;
  auto *reg = dyn_cast_if_present<Register>(base);
  if (llvm::is_contained(path, reg))
    return nullptr;
  if (!reg || path.size() == longestPath || !defUse_.isOnlyOverwritten(*reg) ||
      defUse_.writes(*reg).empty() || defUse_.writes(*reg).size() > mostWrites)
    return std::nullopt;

  path.push_back(reg);
  auto leave = llvm::make_scope_exit([&] { path.pop_back(); });
  Variable *local = nullptr;
  for (const Instruction *write : defUse_.writes(*reg)) {
    const Operand *source = indexedBy(*write, *this);
    std::optional<Variable *> found = source ? localBehind(*source, path) : std::nullopt;
    if (!found || (local && *found && local != *found))
      return std::nullopt;
    local = *found ? *found : local;
  }
  return local;
}

} // namespace ptxopt
