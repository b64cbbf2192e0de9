#include "ptxopt/Transforms/Utils/AccessNotes.h"

#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Edits.h"

#include "llvm/Support/Endian.h"

namespace ptxopt {

// The variable holds a signature, the notes, and then the texts. Above its address, a note has the
// index of the word at which its text starts. The word before each text is for addIf.
static constexpr uint64_t signature = 0x7365746f6e787470, noteCount = 4096;
static constexpr unsigned addressBits = 47, regionBits = 21;
static constexpr uint64_t addressMask = (uint64_t(1) << addressBits) - 1;

const Operand *pointerOfAccess(const Instruction &instruction) {
  if (instruction.isMarker() ||
      !llvm::is_contained({Opcode::Ld, Opcode::Ldu, Opcode::St, Opcode::Atom, Opcode::Red},
                          instruction.opcode()) ||
      !llvm::is_contained({StateSpace::Generic, StateSpace::Global},
                          instruction.mnemonic().space()))
    return nullptr;
  for (const Operand &operand : instruction.operands())
    if (auto *base = dyn_cast_if_present<Register>(operand.symbol());
        operand.is(Operand::Kind::Address) && base && bitWidth(base->type()) == 64)
      return &operand;
  return nullptr;
}

uint64_t AccessNotes::placeOf(const std::string &words) {
  if ((words_.size() + 1) >> (64 - addressBits) && !places_.contains(words))
    return 2 + noteCount;
  auto [entry, isNew] = places_.try_emplace(words, words_.size() + 1);
  if (isNew)
    words_.push_back(Operand::integer(0));
  std::string padded = words + std::string(8, '\0');
  for (size_t offset = 0; isNew && offset <= words.size(); offset += 8)
    words_.push_back(Operand::integer(llvm::support::endian::read64le(&padded[offset])));
  return entry->second;
}

void AccessNotes::createNotes() {
  if (notes_)
    return;
  notes_ = &addTable(module_, accessNotesName, StateSpace::Global, Operand::integer(0));
  notes_->attributes = module_.copy<Directive>(Directive{".managed"});
  notes_->linkage = Linkage::Visible;
  words_.assign(1 + noteCount, Operand::integer(0));
  words_.front() = Operand::integer(signature);
  // For the accesses whose own text has no room.
  placeOf("a kernel");
}

void AccessNotes::addIf(Register &predicate, Instruction &access, const std::string &words) {
  createNotes();
  Operand guard(&predicate);
  Builder(access).create(
      Mnemonic::get("st.global.u64"),
      {Operand::address(notes_, 8 * (placeOf(words) - 1)), pointerOfAccess(access)->symbol()},
      &guard);
}

void AccessNotes::add(Instruction &access, const std::string &words) {
  createNotes();
  const Operand &pointer = *pointerOfAccess(access);
  Builder hot(access);
  auto masked = [](Builder &builder, Register *value, uint64_t mask) {
    return builder.compute(Opcode::And, Type::B64, {value, Operand::integer(mask)});
  };
  Register *address =
      hot.compute(Opcode::Add, Type::U64, {pointer.symbol(), Operand::integer(pointer.offset())});
  Register *shifted =
      hot.compute(Opcode::Shr, Type::U64, {address, Operand::integer(regionBits - 3)});
  Operand slot = Operand::address(hot.compute(Opcode::Add, Type::U64,
                                              {hot.compute(Opcode::Mov, Type::U64, Operand(notes_)),
                                               masked(hot, shifted, 8 * (noteCount - 1))}),
                                  8);
  Register *difference =
      hot.compute(Opcode::Xor, Type::B64, {hot.load(StateSpace::Global, Type::U64, slot), address});
  Register *isNew = hot.compare(Modifier::Ne, Type::U64,
                                masked(hot, difference, addressMask >> regionBits << regionBits),
                                Operand::integer(0));
  if (access.guard())
    isNew = hot.compute(Opcode::And, Type::Pred, {isNew, *access.guard()});

  Builder cold(insertColdBlock(access, isNew), &access);
  cold.store(StateSpace::Global, Type::U64, slot,
             cold.compute(Opcode::Or, Type::B64,
                          {masked(cold, address, addressMask),
                           Operand::integer(placeOf(words) << addressBits)}));
  // The note must be there before the access can end the kernel.
  cold.create(Mnemonic::get("membar.gl"), {});
}

void AccessNotes::finish() {
  if (notes_)
    setElements(module_, *notes_, words_);
}

} // namespace ptxopt
