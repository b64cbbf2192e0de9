#include "ptxopt/Analysis/Memory.h"

namespace ptxopt {

static bool mayBeSameSpace(StateSpace a, StateSpace b) {
  return a == b || a == StateSpace::Generic || b == StateSpace::Generic;
}

bool MemoryLocation::isSameAs(const MemoryLocation &other) const {
  return base && base == other.base && offset == other.offset && size == other.size &&
         mayBeSameSpace(space, other.space);
}

bool MemoryLocation::mayOverlap(const MemoryLocation &other) const {
  if (!mayBeSameSpace(space, other.space))
    return false;
  if (!base || !other.base)
    return true;
  if (base == other.base)
    return uint64_t(other.offset) - offset < size || uint64_t(offset) - other.offset < other.size;
  // All `.extern .shared` arrays lie at one address.
  auto isOwnStorage = [](const Symbol *symbol) {
    return isa<Variable>(symbol) && cast<Variable>(symbol)->linkage != Linkage::Extern;
  };
  return !isOwnStorage(base) || !isOwnStorage(other.base);
}

bool isPlainAccess(const Instruction &instruction) {
  const Mnemonic &mnemonic = instruction.mnemonic();
  if ((!instruction.is(Opcode::Ld) && !instruction.is(Opcode::St)) || !mnemonic.isDescribed() ||
      instruction.operands().size() != 2 || !mnemonic.hasOnly({Modifier::Nc, Modifier::Weak}))
    return false;
  auto isScalar = [](const Operand &value) {
    auto *reg = dyn_cast_if_present<Register>(value.symbol());
    return !value.isComposite() && !(reg && reg->isVector());
  };
  return addressOf(instruction).is(Operand::Kind::Address) && byteSize(mnemonic.type()) &&
         dataOf(instruction).size() == mnemonic.vectorWidth() &&
         llvm::all_of(dataOf(instruction), isScalar);
}

Operand &addressOf(const Instruction &access) {
  return access.operandsAndGuard()[access.is(Opcode::Ld)];
}

MutableArrayRef<Operand> dataOf(const Instruction &access) {
  Operand &data = access.operandsAndGuard()[access.is(Opcode::St)];
  return data.is(Operand::Kind::Vector) ? data.elements() : MutableArrayRef(data);
}

MemoryLocation locationOf(const Instruction &access, const Values &values) {
  const Mnemonic &mnemonic = access.mnemonic();
  MemoryLocation location{nullptr, 0, byteSize(mnemonic.type()) * mnemonic.vectorWidth(),
                          mnemonic.space()};
  std::optional<SymbolicValue> address = values.of(addressOf(access));
  if (!address)
    return location;
  auto *variable = dyn_cast_if_present<Variable>(address->base);
  // The address of a device function's parameter is that of a copy in local memory.
  if (variable && variable->space == StateSpace::Param && location.space != StateSpace::Param)
    return location;
  location.base = address->base;
  location.offset = address->offset;
  if (location.space == StateSpace::Generic)
    location.space = variable ? variable->space : address->space;
  return location;
}

bool isWithinLocal(const Instruction &access, const SymbolicValue &address) {
  auto *variable = dyn_cast_if_present<Variable>(address.base);
  if (!variable || variable->space != StateSpace::Local)
    return false;
  const Mnemonic &mnemonic = access.mnemonic();
  bool isForItsSpace = mnemonic.space() == StateSpace::Local
                           ? address.conversion == SymbolicValue::Conversion::None
                           : mnemonic.space() == StateSpace::Generic &&
                                 address.conversion == SymbolicValue::Conversion::ToGeneric &&
                                 address.space == StateSpace::Local;
  uint64_t size = byteSize(mnemonic.type()) * mnemonic.vectorWidth();
  uint64_t limit = variable->size().value_or(0);
  return isForItsSpace && size <= limit && uint64_t(address.offset) <= limit - size;
}

bool mayClobber(const Instruction &instruction, const MemoryLocation &location,
                const Values &values) {
  // Only the host writes constant memory, and not while a kernel runs.
  if (location.space == StateSpace::Const)
    return false;
  if (!instruction.has(Effect::WritesMemory) && !instruction.has(Effect::Synchronizes))
    return false;
  if (!isPlainAccess(instruction) || location.space == StateSpace::Param)
    return true;
  // Nothing but `ld.param` reads what `st.param` writes.
  return instruction.mnemonic().space() != StateSpace::Param &&
         locationOf(instruction, values).mayOverlap(location);
}

/// Whether the value cannot be an address, nor part of one that is being copied.
static bool isComputedData(const Operand &value, const Values &values) {
  using enum Opcode;
  if (value.isLiteral())
    return true;
  std::optional<SymbolicValue> known = values.of(value);
  auto *base = known ? dyn_cast_if_present<Register>(known->base) : nullptr;
  if (known && (known->isNumber() || (base && known->offset && bitWidth(base->type()) <= 32)))
    return true;
  const Instruction *source = values.origin(value);
  if (!source || !source->mnemonic().isPure() ||
      llvm::is_contained({Mov, Selp, Slct}, source->opcode()))
    return false;
  Type type = source->mnemonic().type();
  return typeClass(type) == TypeClass::Float ||
         (bitWidth(type) <= 32 && !source->mnemonic().has(Modifier::Wide) &&
          llvm::is_contained({Add, Sub, Mul, Mad, Xor, Min, Max}, source->opcode()));
}

bool mayChangeClass(const Instruction &instruction, const MemoryLocation &location,
                    const Values &values) {
  return mayClobber(instruction, location, values) &&
         !(isPlainAccess(instruction) && locationOf(instruction, values).base != location.base &&
           llvm::all_of(dataOf(instruction),
                        [&](const Operand &value) { return isComputedData(value, values); }));
}

bool mayChangeLink(const Instruction &instruction, const MemoryLocation &location,
                   const Values &values) {
  if (!mayClobber(instruction, location, values))
    return false;
  auto *pointer = isPlainAccess(instruction)
                      ? dyn_cast_if_present<Register>(locationOf(instruction, values).base)
                      : nullptr;
  if (!pointer)
    return true;
  // nvcc names the state space only for an address that it computed from an object's.
  if (instruction.mnemonic().space() == StateSpace::Local)
    if (Variable *indexed = values.localBehind(*pointer); indexed && indexed != location.base)
      return false;
  return !llvm::all_of(dataOf(instruction), [&](const Operand &value) {
    const Instruction *source = values.origin(value);
    return source && typeClass(source->mnemonic().type()) == TypeClass::Float &&
           isComputedData(value, values);
  });
}

bool mayClobberBetween(const Instruction &first, const Instruction &last,
                       const MemoryLocation &location, const Values &values) {
  for (auto next = std::next(first.getIterator()); next != std::as_const(*first.parent()).end();
       ++next) {
    if (&*next == &last)
      return false;
    if (mayClobber(*next, location, values))
      break;
  }
  return true;
}

} // namespace ptxopt
