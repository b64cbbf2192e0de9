#include "ptxopt/Transforms/Portable/VtablePool.h"

#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/Transforms/Portable/Shortcut.h"
#include "ptxopt/Transforms/Utils/Data.h"

namespace ptxopt {

static void appendWords(const Variable &vtable, SmallVectorImpl<Operand> &words) {
  size_t first = words.size();
  words.append(llvm::divideCeil(*vtable.size(), 8), Operand::integer(0));
  if (!vtable.initializer)
    return;
  forEachInitialValue(vtable, [&](uint64_t offset, const Operand &value) {
    Operand &word = words[first + offset / 8];
    word = vtable.elementSize() == 8
               ? value
               : Operand::integer(word.bits() | (value.bits() & 0xff) << 8 * (offset % 8));
  });
}

Register *VtablePool::excludes(Builder &builder, Operand address) {
  if (!start_) {
    start_ = &addTable(module_, "__ptxopt_vtables_start", StateSpace::Global, Operand::integer(0));
    size_ = &addTable(module_, "__ptxopt_vtables_size", StateSpace::Global, Operand::integer(0));
  }
  Register *offset =
      builder.compute(Opcode::Sub, Type::U64, {address, emitGenericAddress(builder, *start_)});
  return builder.compare(Modifier::Ge, Type::U64, offset,
                         builder.compute(Opcode::Mov, Type::U64, Operand(size_)));
}

void VtablePool::replaceVtables(HostProgram &host) {
  auto isPublished = [](Symbol *place) { return place && isObjectVtable(cast<Variable>(*place)); };
  bool helpsOtherFiles = host.mayMeetOtherFiles && !host.sharesVtables &&
                         size_t(llvm::count_if(host.places, isPublished)) >= Shortcut::fewestCases;
  if (!start_ && !helpsOtherFiles)
    return;

  // The first word keeps the array from being empty.
  SmallVector<Operand> words = {Operand::integer(0)};
  llvm::DenseMap<Symbol *, int32_t> offsets;
  for (Variable *vtable : module_.variables())
    if (isObjectVtable(*vtable) && vtable->size()) {
      offsets[vtable] = int32_t(words.size() * sizeof(uint64_t));
      appendWords(*vtable, words);
    }
  Variable &pool = addTable(module_, "__ptxopt_vtables", StateSpace::Global, words);
  moveIntoPool(module_, offsets, pool, &host);
  if (!start_)
    return;

  for (Function *function : module_.definedFunctions())
    Module::forEachReference(*function, [&](Operand &operand) {
      if (operand.symbol() == start_)
        operand.setSymbol(&pool);
      else if (operand.symbol() == size_)
        operand = Operand::integer(*pool.size());
    });
  module_.eraseSymbols([&](Symbol &symbol) { return &symbol == start_ || &symbol == size_; });
}

} // namespace ptxopt
