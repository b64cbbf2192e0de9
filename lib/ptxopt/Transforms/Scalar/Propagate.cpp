// propagate: reads a copy's source instead of the copy, resolves guards and selects
// whose predicate is known, and replaces a load from a vtable with its result.
//
// Other constants are left for ptxas, which folds them well. What matters here is
// that a dispatch on a known pointer disappears before the inliner weighs it.

#include "ptxopt/Analysis/Values.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"

namespace ptxopt {

static bool propagateCopies(Instruction &instruction, const Values &values) {
  bool changed = false;
  instruction.forEachRegister([&](Operand &operand, Register &reg, Access access) {
    std::optional<SymbolicValue> value = values.of(&reg);
    if (!value || access != Access::Read)
      return;
    // An address can take over the constant that was added to its base.
    int64_t offset = 0;
    if (operand.is(Operand::Kind::Address) && llvm::isInt<24>(value->offset) &&
        llvm::isInt<24>(operand.offset()))
      offset = std::exchange(value->offset, 0);
    auto *source = value->plain<Register>();
    if (!source) {
      source = &values.copiedFrom(reg);
      offset = 0;
    }
    if (source == &reg)
      return;
    // Any instruction takes an untyped register, but a vector's elements must agree.
    ArrayRef<Operand> direct = instruction.operands();
    bool isElement = !instruction.is(Opcode::Call) &&
                     llvm::none_of(direct, [&](const Operand &top) { return &top == &operand; });
    if (source->type() == reg.type() ||
        (source->type() == bitsType(bitWidth(reg.type())) && !isElement)) {
      operand.setSymbol(source);
      operand.setOffset(static_cast<int32_t>(operand.offset() + offset));
      changed = true;
    }
  });
  return changed;
}

/// The value that `instruction` converts back to the width that it had before.
static std::optional<SymbolicValue> valueBeforeRoundTrip(const Instruction &instruction,
                                                         const Values &values) {
  StringRef last = instruction.mnemonic().spelling();
  bool widens = last == "cvt.u64.u32";
  const Instruction *first =
      widens || last == "cvt.u32.u64" ? values.origin(instruction.operand(1)) : nullptr;
  if (!first || first->mnemonic().spelling() != (widens ? "cvt.u32.u64" : "cvt.u64.u32"))
    return std::nullopt;
  std::optional<SymbolicValue> value = values.of(first->operand(1));
  auto *object = value ? dyn_cast_if_present<Variable>(value->base) : nullptr;
  // A flattened recursion passes the address of a stack object in 32 bits.
  bool isLocalAddress = object && object->space == StateSpace::Local &&
                        value->conversion == SymbolicValue::Conversion::None &&
                        uint64_t(value->offset) <= object->size().value_or(0);
  auto *narrow = value ? value->plain<Register>() : nullptr;
  return (widens ? isLocalAddress : narrow && bitWidth(narrow->type()) == 32) ? value
                                                                              : std::nullopt;
}

static Changed foldConversion(Instruction &instruction, const Values &values) {
  std::optional<SymbolicValue> value = valueBeforeRoundTrip(instruction, values);
  auto *result = value ? instruction.operand(0).plain<Register>() : nullptr;
  if (!result || bitWidth(result->type()) != bitWidth(instruction.mnemonic().type()))
    return Changed::Nothing;
  Builder builder(instruction);
  builder.move(*result, value->isConstant() ? materialize(builder, *value) : Operand(value->base));
  instruction.erase();
  return Changed::Instructions;
}

/// The address that every way brings, if the move reads a phi.
static std::optional<SymbolicValue> commonAddress(const Instruction &move, const DefUse &defUse,
                                                  const Values &values) {
  // Each would go through all the writes.
  constexpr size_t maxReadsOfPhi = 64;
  auto *phi = move.operand(1).plain<Register>();
  if (!phi || defUse.writes(*phi).size() < 2 || defUse.reads(*phi).size() > maxReadsOfPhi ||
      !defUse.isOnlyOverwritten(*phi))
    return std::nullopt;
  auto brought = [&](const Instruction *write) {
    return write->is(Opcode::Mov) && write->operand(0).plain<Register>()
               ? values.of(write->operand(1))
               : std::nullopt;
  };
  std::optional<SymbolicValue> first = brought(defUse.writes(*phi).front());
  bool isCommon = first && llvm::isa_and_present<Variable>(first->base) &&
                  first->conversion != SymbolicValue::Conversion::FromGeneric &&
                  bitWidth(phi->type()) == move.parent()->parent().module().pointerWidth() &&
                  llvm::all_of(defUse.writes(*phi),
                               [&](const Instruction *write) { return brought(write) == first; });
  return isCommon ? first : std::nullopt;
}

static Changed foldPhi(Instruction &move, const DefUse &defUse, const Values &values) {
  std::optional<SymbolicValue> address = commonAddress(move, defUse, values);
  if (!address)
    return Changed::Nothing;
  Builder builder(move);
  move.operand(1) = materialize(builder, *address);
  return Changed::Instructions;
}

static Changed fold(Instruction &instruction, const DefUse &defUse, const Values &values) {
  if (const Operand *guard = instruction.guard()) {
    std::optional<SymbolicValue> condition = values.of(*guard);
    if (!condition || !condition->isNumber())
      return Changed::Nothing;
    bool isTerminator = instruction.isTerminator();
    resolveGuard(instruction, condition->offset != 0);
    return isTerminator ? Changed::Everything : Changed::Instructions;
  }

  if (instruction.is(Opcode::Mov))
    return foldPhi(instruction, defUse, values);
  if (instruction.is(Opcode::Cvt))
    return foldConversion(instruction, values);

  bool isToLocal = instruction.mnemonic().spelling() == "cvta.to.local.u64";
  if (!instruction.is(Opcode::Selp) && !instruction.is(Opcode::Ld) && !isToLocal)
    return Changed::Nothing;
  auto *result =
      instruction.mnemonic().isDescribed() ? instruction.operand(0).plain<Register>() : nullptr;
  if (!result)
    return Changed::Nothing;
  Builder builder(instruction);
  std::optional<SymbolicValue> known =
      values.of(instruction.is(Opcode::Selp) ? instruction.operand(3) : Operand(result));
  if (!known || !known->isConstant() ||
      known->conversion == SymbolicValue::Conversion::FromGeneric ||
      (instruction.is(Opcode::Selp) && !known->isNumber()))
    return Changed::Nothing;
  if (instruction.is(Opcode::Selp))
    builder.move(*result, instruction.operand(known->offset ? 1 : 2));
  else
    builder.move(*result, materialize(builder, *known));
  instruction.erase();
  return Changed::Instructions;
}

Changed propagate(Function &function, PassContext &context) {
  const auto &values = context.get<Values>(function);
  const auto &defUse = context.get<DefUse>(function);
  Changed changed = Changed::Nothing;
  function.forEachInstruction([&](Instruction &instruction) {
    changed |= changedIf(propagateCopies(instruction, values), Changed::Instructions);
    changed |= fold(instruction, defUse, values);
  });
  return changed;
}

std::unique_ptr<Pass> createPropagatePass(PassOptions &options) {
  return makeFunctionPass(options, propagate);
}

} // namespace ptxopt
