#include "ptxopt/IR/DataList.h"

#include "ptxopt/IR/Symbol.h"

#include "llvm/Support/LEB128.h"

namespace ptxopt {

// A number's tag holds its kind, and the flags Unsigned and Hex in their own bits.
static constexpr uint8_t numberTag = 0x80;
static constexpr uint8_t kindBits = 0x07;
static constexpr uint8_t flagBits = Operand::Unsigned | Operand::Hex;
static_assert(static_cast<uint8_t>(Operand::Kind::Float64) <= kindBits && !(kindBits & flagBits));

void DataList::append(Operand value) {
  if (!value.isLiteral()) {
    bytes_.push_back(tag(Entry::Value));
    symbolic_.push_back(value);
    return;
  }
  bytes_.push_back(numberTag | static_cast<uint8_t>(value.kind()) | (value.flags() & flagBits));
  uint8_t encoded[10];
  unsigned length = llvm::encodeSLEB128(static_cast<int64_t>(value.bits()), encoded);
  for (uint8_t byte : ArrayRef(encoded, length))
    bytes_.push_back(byte);
}

void DataList::startLine(Type type) {
  bytes_.push_back(tag(Entry::Line));
  bytes_.push_back(static_cast<uint8_t>(type));
}

void DataList::defineLabel(Symbol &label) {
  bytes_.push_back(tag(Entry::Label));
  symbolic_.emplace_back(&label);
}

void DataList::forEach(function_ref<void(Entry, const Operand &)> visit) const {
  const Operand *symbolic = symbolic_.data();
  for (const uint8_t *next = bytes_.data(), *end = next + bytes_.size(); next != end;) {
    uint8_t byte = *next++;
    if (byte & numberTag) {
      auto kind = static_cast<Operand::Kind>(byte & kindBits);
      int64_t bits = llvm::decodeSLEB128AndInc(next, end);
      visit(Entry::Value, Operand::literal(kind, bits).withFlags(byte & flagBits));
      continue;
    }
    auto entry = static_cast<Entry>(byte);
    if (entry == Entry::Line)
      visit(entry, Operand::word(spelling(static_cast<Type>(*next++))));
    else
      visit(entry, entry == Entry::Value || entry == Entry::Label ? *symbolic++ : Operand());
  }
}

void forEachInitialValue(const Variable &variable,
                         function_ref<void(uint64_t, const Operand &)> visit) {
  if (!variable.initializer)
    return;
  // ptxas lays the values out one after another, even where an inner list is short.
  uint64_t offset = 0;
  variable.initializer->forEach([&](DataList::Entry entry, const Operand &value) {
    if (entry != DataList::Entry::Value)
      return;
    visit(offset, value);
    offset += byteSize(variable.type);
  });
}

} // namespace ptxopt
