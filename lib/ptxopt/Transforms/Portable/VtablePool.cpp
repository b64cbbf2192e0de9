#include "ptxopt/Transforms/Portable/VtablePool.h"

#include "ptxopt/Analysis/Vtables.h"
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

void VtablePool::create() {
  // The first word keeps the array from being empty.
  SmallVector<Operand> words = {Operand::integer(0)};
  for (Variable *vtable : module_.variables())
    if (isObjectVtable(*vtable) && vtable->size()) {
      offsets_[vtable] = int32_t(words.size() * sizeof(uint64_t));
      appendWords(*vtable, words);
    }
  pool_ = &addTable(module_, "__ptxopt_vtables", StateSpace::Global, words);
}

Register *VtablePool::excludes(Builder &builder, Operand address) {
  if (!pool_)
    create();
  Register *offset =
      builder.compute(Opcode::Sub, Type::U64, {address, emitGenericAddress(builder, *pool_)});
  return builder.compare(Modifier::Ge, Type::U64, offset, Operand::integer(*pool_->size()));
}

void VtablePool::replaceVtables() {
  if (pool_)
    moveIntoPool(module_, offsets_, *pool_);
}

} // namespace ptxopt
