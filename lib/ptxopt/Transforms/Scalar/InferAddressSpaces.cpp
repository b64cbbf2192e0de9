// infer-address-spaces: makes a generic access specific where its space is known.
//
//   cvta.shared.u64 %a, tile;          mov.u32 %b, tile;
//   add.s64 %p, %a, %index;      =>    add.s32 %q, %b, %index32;
//   ld.f32 %f, [%p+4];                 ld.shared.f32 %f, [%q+4];
//
// A function that is called through a pointer knows nothing of its arguments, so
// all its accesses are generic until it is inlined.

#include "ptxopt/Analysis/AddressSpaces.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"

namespace ptxopt {

/// Whether the instruction has a form for that space, which means the same.
static bool existsIn(const Instruction &access, StateSpace space) {
  using enum Modifier;
  if (space == StateSpace::Local || space == StateSpace::Const)
    return isPlainAccess(access) && (space == StateSpace::Local || access.is(Opcode::Ld));
  bool isAtomic = access.is(Opcode::Atom) || access.is(Opcode::Red);
  const Mnemonic &mnemonic = access.mnemonic();
  return (space == StateSpace::Global || space == StateSpace::Shared) &&
         (isAtomic ? mnemonic.vectorWidth() == 1 && isInteger(mnemonic.type())
                   : access.is(Opcode::Ld) || access.is(Opcode::St)) &&
         mnemonic.hasOnly({Weak, Volatile, Add, Inc, Dec, Min, Max, Exch, Cas, And, Or, Xor});
}

namespace {

/// Computes shared addresses again in 32 bits, beside their generic forms, which then
/// often die. ptxas would keep both halves of each, and not see that two are equal.
class SharedAddresses {
public:
  SharedAddresses(const DefUse &defUse, const AddressSpaces &spaces)
      : defUse_(defUse), spaces_(spaces) {}

  /// The low half of an index, or the shared address of a generic pointer.
  Operand narrow(const Operand &operand, Instruction &user, unsigned depth = 16) {
    if (operand.is(Operand::Kind::Integer))
      return Operand::integer(static_cast<int32_t>(operand.bits()));
    auto *reg = operand.plain<Register>();
    Instruction *definition = reg ? defUse_.definition(*reg) : nullptr;
    if (!definition || !depth) {
      Builder builder(user);
      return convert(builder, operand);
    }
    if (Register *known = narrowed_.lookup(reg))
      return known;
    Register *result = recompute(*definition, *reg, depth - 1);
    return narrowed_[reg] = result;
  }

private:
  Register *convert(Builder &builder, Operand value) const {
    auto *reg = value.plain<Register>();
    if (!reg)
      return builder.compute(Opcode::Mov, Type::U32, value);
    if (spaces_.of(*reg) == StateSpace::Shared)
      reg =
          builder.compute(Mnemonic::get(Opcode::Cvta, Modifier::To, StateSpace::Shared, Type::U64),
                          Type::U64, value);
    return resize(builder, *reg, 64, 32);
  }

  Register *recompute(Instruction &definition, Register &reg, unsigned depth) {
    const Mnemonic &mnemonic = definition.mnemonic();
    Builder builder(*definition.parent(), std::next(definition.getIterator()), &definition);
    auto source = [&](unsigned index) {
      return narrow(definition.operand(index), definition, depth);
    };
    auto isSimple = [](const Operand &operand) {
      auto *variable = dyn_cast_if_present<Variable>(operand.symbol());
      return operand.is(Operand::Kind::Integer) || operand.plain<Register>() ||
             (variable && variable->space == StateSpace::Shared);
    };
    if (!mnemonic.isPure() || !isInteger(mnemonic.type()) || !mnemonic.hasOnly(Modifier::Wide) ||
        !llvm::all_of(definition.operands(), isSimple))
      return convert(builder, &reg);

    // A pointer in the sources is one in the result too, or else the two would be narrowed unlike.
    bool isPointer = spaces_.of(reg) == StateSpace::Shared;
    auto isShared = [&](const Operand &operand) {
      return operand.plain<Register>() &&
             spaces_.of(*operand.plain<Register>()) == StateSpace::Shared;
    };
    if (!isPointer && llvm::any_of(definition.operands(), isShared))
      return convert(builder, &reg);

    Opcode opcode = definition.opcode();
    if ((opcode == Opcode::Cvta && isPointer && !isShared(definition.operand(1))) ||
        opcode == Opcode::Mov)
      return builder.compute(Opcode::Mov, Type::U32, source(1));
    if (opcode == Opcode::Cvt && bitWidth(mnemonic.type()) == 64 &&
        bitWidth(mnemonic.types().back()) == 32 && definition.operand(1).plain<Register>() &&
        bitWidth(definition.operand(1).plain<Register>()->type()) == 32)
      return builder.compute(Opcode::Mov, Type::U32, definition.operand(1));
    if (opcode == Opcode::Add || opcode == Opcode::Sub)
      return builder.compute(opcode, Type::S32, {source(1), source(2)});
    if (opcode == Opcode::Selp)
      return builder.compute(opcode, Type::B32, {source(1), source(2), definition.operand(3)});
    if (opcode == Opcode::Shl)
      return builder.compute(opcode, Type::B32, {source(1), definition.operand(2)});
    if (opcode == Opcode::Mul && mnemonic.has(Modifier::Wide))
      return builder.compute(Mnemonic::get(opcode, Modifier::Lo, StateSpace::Generic, Type::S32),
                             Type::S32, definition.operands().drop_front());
    return convert(builder, &reg);
  }

  const DefUse &defUse_;
  const AddressSpaces &spaces_;
  llvm::DenseMap<Register *, Register *> narrowed_;
};

} // namespace

/// ptxas would make a stack object's address generic, add the index, and convert the sum back.
static Register *toSpace(Builder builder, Operand pointer, StateSpace space, const Values &values) {
  std::optional<SymbolicValue> value =
      space == StateSpace::Local ? values.of(pointer) : std::nullopt;
  const Instruction *sum =
      value && value->base && value->conversion == SymbolicValue::Conversion::None
          ? values.origin(value->base)
          : nullptr;
  if (sum && sum->mnemonic().spelling() == "add.s64")
    for (unsigned side : {1, 2})
      if (std::optional<SymbolicValue> object = values.of(sum->operand(side));
          object && object->isConstant() && object->space == space &&
          object->conversion == SymbolicValue::Conversion::ToGeneric &&
          values.of(sum->operand(3 - side)))
        return builder.compute(
            Opcode::Add, Type::S64,
            {materialize(builder, {object->base, object->offset + value->offset}),
             sum->operand(3 - side)});
  return builder.compute(Mnemonic::get(Opcode::Cvta, Modifier::To, space, Type::U64), Type::U64,
                         pointer);
}

Changed inferAddressSpaces(Function &function, PassContext &context) {
  const auto &spaces = context.get<AddressSpaces>(function);
  const auto &values = context.get<Values>(function);
  SharedAddresses shared(context.get<DefUse>(function), spaces);
  bool changed = false;
  function.forEachInstruction([&](Instruction &access) {
    if (!access.mnemonic().isDescribed() || access.mnemonic().space() != StateSpace::Generic)
      return;
    auto *address = llvm::find_if(access.operands(), [](const Operand &operand) {
      return operand.is(Operand::Kind::Address) && isa<Register>(operand.symbol());
    });
    if (address == access.operands().end() || !existsIn(access, spaces.ofAddress(*address)))
      return;
    StateSpace space = spaces.ofAddress(*address);
    Operand pointer = address->symbol();
    address->setSymbol(space == StateSpace::Shared
                           ? shared.narrow(pointer, access).symbol()
                           : toSpace(Builder(access), pointer, space, values));
    access.setMnemonic(access.mnemonic().withSpace(space));
    changed = true;
  });
  return changedIf(changed, Changed::Instructions);
}

std::unique_ptr<Pass> createInferAddressSpacesPass(PassOptions &options) {
  return makeFunctionPass(options, inferAddressSpaces);
}

} // namespace ptxopt
