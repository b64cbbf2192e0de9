// Gives registers, constants and parameters their rows, and reads and writes operands.

#include "ptxopt/Emulator/Engine/Decoder.h"
#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Warp.h"
#include "ptxopt/Support/Demangle.h"

namespace ptxopt::emulator {

uint64_t literalBits(const Operand &literal, Type type) {
  uint64_t bits = literal.bits();
  if (type == Type::Pred)
    return bits ? ~0U : 0;
  if (literal.is(Operand::Kind::Float32))
    return type == Type::F64 ? std::bit_cast<uint64_t>(double(std::bit_cast<float>(uint32_t(bits))))
                             : bits;
  if (literal.is(Operand::Kind::Float64))
    return isWide(type) ? bits : std::bit_cast<uint32_t>(float(std::bit_cast<double>(bits)));
  if (type == Type::F32)
    return std::bit_cast<uint32_t>(float(int64_t(bits)));
  if (type == Type::F64)
    return std::bit_cast<uint64_t>(double(int64_t(bits)));
  unsigned width = bitWidth(type);
  if (!width || width >= 32)
    return bits;
  return isSigned(type) ? llvm::SignExtend64(bits, width) : bits & ((1U << width) - 1);
}

uint32_t Decoder::reserve(uint32_t bytes) {
  return std::exchange(routine.rowBytes, routine.rowBytes + bytes);
}

Row Decoder::constant(uint64_t value, bool isWide) {
  auto [found, isNew] = constants_.try_emplace({isWide ? value : uint32_t(value), isWide});
  Row &row = found->second;
  if (isNew) {
    row.isWide = isWide;
    row.offset = reserve(row.size());
    routine.constants.push_back({{row.offset, row.size()}, value});
  }
  return row;
}

Row Decoder::temporary(bool isWide) {
  uint32_t offset = freeScratch_.empty() ? reserve(wideRowSize) : freeScratch_.pop_back_val();
  scratch_.emplace_back(offset, position_);
  return {offset, isWide};
}

void Decoder::releaseScratch() {
  llvm::erase_if(scratch_, [&](std::pair<uint32_t, unsigned> row) {
    if (row.second <= position_)
      freeScratch_.push_back(row.first);
    return row.second <= position_;
  });
}

Row Decoder::carry() {
  if (!carry_)
    carry_ = {reserve(narrowRowSize), false};
  return *carry_;
}

static unsigned rowCount(const Register &reg) {
  return reg.declaration().vectorWidth * (bitWidth(reg.type()) > 64 ? 2 : 1);
}

Row Decoder::rowOf(const Register &reg, unsigned element) {
  std::optional<Row> &first = registers_[reg.id()].row;
  if (!first) {
    first = {0, isWide(reg.type())};
    first->offset = reserve(first->size() * rowCount(reg));
  }
  return {first->offset + element * first->size(), first->isWide};
}

RowSpan Decoder::spanOf(const Symbol &symbol) {
  if (const auto *reg = dyn_cast<Register>(&symbol))
    return {rowOf(*reg).offset, rowOf(*reg).size() * rowCount(*reg)};
  const auto &variable = cast<Variable>(symbol);
  auto [found, isNew] = parameters_.try_emplace(&variable);
  if (isNew) {
    uint64_t bytes = sizeOf(variable);
    uint32_t size = bytes <= 4 ? narrowRowSize : llvm::divideCeil(bytes, 8) * wideRowSize;
    found->second = {reserve(size), size};
  }
  return found->second;
}

uint32_t Decoder::localOffsetOf(const Variable &variable) {
  auto [found, isNew] = locals_.try_emplace(&variable);
  if (isNew) {
    uint32_t alignment = std::max<uint32_t>(variable.effectiveAlignment(), 8);
    routine.localAlignment = std::max(routine.localAlignment, alignment);
    found->second = llvm::alignTo(routine.localBytes, alignment);
    routine.localBytes = llvm::alignTo(found->second + sizeOf(variable), 8);
  }
  return found->second;
}

static const Op *addressInFrame(const Op &op, char *rows, Warp &warp) {
  std::fill_n(rowAt<uint64_t>(rows, op.out), warpSize,
              localOrigin + warp.frame->localBegin + op.offset);
  return op.next();
}

Row Decoder::addressOf(Symbol &symbol, int64_t offset) {
  if (std::optional<uint64_t> address = kernel.program().addressOf(symbol))
    return constant(*address + offset, true);
  auto *variable = dyn_cast<Variable>(&symbol);
  if (!variable)
    return refuse();
  if (std::optional<uint32_t> address = kernel.offsetOf(*variable))
    return constant(*address + offset, true);
  if (variable->linkage == Linkage::Extern)
    return refuse("no PTX defines '" + demangle(symbol.name()) + "'");
  if (!(variable->space == StateSpace::Local && variable->isLocal) && !isInLocalMemory(*variable))
    return refuse();
  if (variable->space == StateSpace::Param && !variable->size())
    return map([](uint64_t a, uint64_t b) { return a + b; },
               {Row{routine.variadicRow.value_or(0), true}, uint64_t(offset)});
  Row address = temporary(true);
  emit(addressInFrame, address).offset = localOffsetOf(*variable) + offset;
  return address;
}

Row Decoder::resize(Input input, bool isWide) {
  if (!input.row)
    return constant(input.number, isWide);
  if (input.row->isWide == isWide)
    return *input.row;
  return isWide ? map([](uint32_t a) { return uint64_t(a); }, input)
                : map([](uint64_t a) { return uint32_t(a); }, input);
}

Row Decoder::extend(Row value, Type type, bool toWide) {
  if (isWide(type))
    return value;
  value = resize(value, false);
  if (unsigned width = bitWidth(type); width > 1 && width < 32)
    value = isSigned(type) ? map([](uint32_t a, uint32_t by) { return int32_t(a << by) >> by; },
                                 {value, 32 - width})
                           : map([](uint32_t a, uint32_t mask) { return a & mask; },
                                 {value, (1U << width) - 1});
  if (toWide && isSigned(type))
    return map([](int32_t a) { return int64_t(a); }, {value});
  return resize(value, toWide);
}

template <class T> static const Op *commitLanes(const Op &op, char *rows, Warp &warp) {
  copyLanes(rowAt<T>(rows, op.out), rowAt<T>(rows, op.in[0]), warp.active);
  return op.next();
}

void Decoder::commit(Row to, Row value) {
  value = resize(value, to.isWide);
  if (value.offset != to.offset)
    emit(to.isWide ? commitLanes<uint64_t> : commitLanes<uint32_t>, to, value);
}

std::optional<Row> Decoder::componentOf(const Operand &operand) {
  if (!operand.is(Operand::Kind::Select))
    return std::nullopt;
  auto *reg = operand.elements()[0].plain<Register>();
  StringRef name = operand.elements()[1].text().ltrim('.');
  size_t index = name.size() == 1 ? StringRef("xyzwrgba").find(name) : StringRef::npos;
  if (!reg || index == StringRef::npos || index % 4 >= rowCount(*reg))
    return std::nullopt;
  return rowOf(*reg, index % 4);
}

Row Decoder::read(const Operand &operand, Type type) {
  if (operand.isLiteral())
    return constant(literalBits(operand, type), isWide(type));
  if (std::optional<Row> component = componentOf(operand))
    return extend(*component, type);
  if (operand.is(Operand::Kind::Sum))
    return resize(
        map([](uint64_t a, uint64_t b) { return a + b; },
            {read(operand.elements()[0], Type::U64), read(operand.elements()[1], Type::U64)}),
        isWide(type));
  if (!operand.is(Operand::Kind::Symbol) || operand.has(Operand::Minus))
    return refuse();

  Symbol &symbol = *operand.symbol();
  if (isa<SpecialRegister>(symbol))
    return resize(readSpecialRegister(*this, symbol.name()), isWide(type));
  auto *reg = dyn_cast<Register>(&symbol);
  if (!reg) {
    Row address = addressOf(symbol, operand.offset());
    if (auto *variable = dyn_cast<Variable>(&symbol); variable && operand.has(Operand::Generic))
      address = toGeneric(*this, address, variable->space);
    return resize(address, isWide(type));
  }
  if (rowCount(*reg) > 1)
    return refuse();
  Row row = rowOf(*reg);
  if (operand.has(Operand::Not))
    return map([](uint32_t a) { return ~a; }, {row});
  if (operand.offset())
    row = map([](uint64_t a, uint64_t b) { return a + b; }, {row, uint64_t(operand.offset())});
  return extend(resize(row, isWide(type)), type);
}

void Decoder::write(const Operand &operand, Row value, Type type) {
  if (operand.is(Operand::Kind::Sink))
    return;
  if (std::optional<Row> component = componentOf(operand))
    return commit(*component, extend(value, type, component->isWide));
  auto *reg = operand.plain<Register>();
  if (!reg || rowCount(*reg) > 1) {
    refuse();
    return;
  }
  bool isWideRegister = isWide(reg->type());
  if (bitWidth(reg->type()) > bitWidth(type))
    value = extend(value, type, isWideRegister);
  value = resize(value, isWideRegister);

  RegisterState &state = registers_[reg->id()];
  if (!state.isScratch)
    return commit(rowOf(*reg), value);
  // Scratch rows never change while they are in use, so registers can share one.
  auto *held = llvm::find_if(scratch_, [&](auto row) { return row.first == value.offset; });
  if (held == scratch_.end()) {
    value = value.isWide ? map([](uint64_t a) { return a; }, {value})
                         : map([](uint32_t a) { return a; }, {value});
    held = &scratch_.back();
  }
  held->second = std::max(held->second, state.lastMention);
  state.row = value;
}

void Decoder::resultAndFlag(Row value, Type type, function_ref<Row()> flag) {
  if (!operand(0).is(Operand::Kind::Pair))
    return result(value, type);
  Row second = flag();
  write(operand(0).elements()[0], value, type);
  write(operand(0).elements()[1], second, Type::Pred);
}

unsigned Decoder::elementCount(const Operand &operand) const {
  if (operand.is(Operand::Kind::Vector))
    return operand.elements().size();
  auto *reg = operand.plain<Register>();
  return reg ? rowCount(*reg) : 1;
}

Rows Decoder::readAll(const Operand &operand, Type type) {
  Rows rows;
  if (operand.is(Operand::Kind::Vector))
    for (const Operand &element : operand.elements())
      rows.push_back(read(element, type));
  else if (elementCount(operand) == 1)
    rows.push_back(read(operand, type));
  else
    for (unsigned index = 0; index < elementCount(operand); ++index)
      rows.push_back(extend(rowOf(*operand.plain<Register>(), index), type));
  return rows;
}

void Decoder::writeAll(const Operand &operand, ArrayRef<Row> values, Type type) {
  if (values.size() != elementCount(operand) && !operand.is(Operand::Kind::Sink)) {
    refuse();
    return;
  }
  for (auto [index, value] : llvm::enumerate(values)) {
    if (operand.is(Operand::Kind::Vector)) {
      write(operand.elements()[index], value, type);
    } else if (elementCount(operand) == 1) {
      write(operand, value, type);
    } else {
      Row row = rowOf(*operand.plain<Register>(), index);
      commit(row, extend(value, type, row.isWide));
    }
  }
}

bool Decoder::isRead(const Operand &operand) const {
  auto *reg = operand.plain<Register>();
  return reg ? registers_[reg->id()].isRead : operand.isComposite();
}

SmallVector<Input, 4> Decoder::sources() {
  SmallVector<Input, 4> inputs;
  for (unsigned index = 1; index < operandCount(); ++index)
    inputs.push_back(source(index));
  return inputs;
}

} // namespace ptxopt::emulator
