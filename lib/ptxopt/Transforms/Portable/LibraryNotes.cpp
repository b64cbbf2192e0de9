#include "ptxopt/Transforms/Portable/LibraryNotes.h"

#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Stop.h"

namespace ptxopt {

/// As in Startup/Library.cpp. The sentence takes the room of one row.
static constexpr int32_t rowSize = 512, rowCount = 16, sizeOffset = 8, textOffset = 16;

Variable &libraryNotes(Module &module) {
  if (Symbol *known = module.lookUp(libraryNotesName))
    return cast<Variable>(*known);
  Variable &notes = module.addVariable(libraryNotesName);
  notes.space = StateSpace::Global;
  notes.type = Type::U64;
  notes.alignment = sizeof(uint64_t);
  notes.dimensions = module.copy<uint64_t>((1 + rowCount) * rowSize / sizeof(uint64_t));
  notes.linkage = Linkage::Visible;
  return notes;
}

Register *emitNoteOnAllLibraries(Builder &builder) {
  return emitGenericAddress(builder, libraryNotes(builder.module()));
}

BasicBlock &searchLibraryNotes(Register *site, Register *pointer, BasicBlock &unknown) {
  auto addBlock = [&] { return Builder(unknown.parent().createBlock()); };
  Builder start = addBlock(), loop = addBlock(), next = addBlock(), found = addBlock();
  Register *row = emitNoteOnAllLibraries(start);
  start.block().setFallthrough(&loop.block());
  loop.create(Mnemonic::get("add.u64"), {row, row, Operand::integer(rowSize)});
  Register *size = loop.load(StateSpace::Generic, Type::U64, Operand::address(row, sizeOffset));
  loop.branchIf(loop.compare(Modifier::Eq, Type::U64, size, Operand::integer(0)), unknown,
                next.block());
  Register *offset =
      next.compute(Opcode::Sub, Type::U64,
                   {pointer, next.load(StateSpace::Generic, Type::U64, Operand::address(row))});
  next.branchIf(next.compare(Modifier::Lt, Type::U64, offset, size), found.block(), loop.block());
  emitStop(found, "%s leads into %s",
           {site, found.compute(Opcode::Add, Type::U64, {row, Operand::integer(textOffset)})});
  return start.block();
}

} // namespace ptxopt
