// propagate: reads a copy's source instead of the copy, resolves guards and selects
// whose predicate is known, and replaces a load from a vtable with its result.
//
// Other constants are left for ptxas, which folds them well. What matters here is
// that a dispatch on a known pointer disappears before the inliner weighs it.

#include "ptxopt/Analysis/Values.h"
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

static Changed fold(Instruction &instruction, const Values &values) {
  if (const Operand *guard = instruction.guard()) {
    std::optional<SymbolicValue> condition = values.of(*guard);
    if (!condition || !condition->isNumber())
      return Changed::Nothing;
    bool isTerminator = instruction.isTerminator();
    resolveGuard(instruction, condition->offset != 0);
    return isTerminator ? Changed::Everything : Changed::Instructions;
  }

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
  Changed changed = Changed::Nothing;
  function.forEachInstruction([&](Instruction &instruction) {
    changed |= changedIf(propagateCopies(instruction, values), Changed::Instructions);
    changed |= fold(instruction, values);
  });
  return changed;
}

std::unique_ptr<Pass> createPropagatePass(PassOptions &options) {
  return makeFunctionPass(options, propagate);
}

} // namespace ptxopt
