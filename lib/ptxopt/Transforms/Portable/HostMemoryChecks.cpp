#include "ptxopt/Transforms/Portable/HostMemoryChecks.h"

#include "ptxopt/Transforms/Portable/ConstantTables.h"
#include "ptxopt/Transforms/Portable/Culprits.h"
#include "ptxopt/Transforms/Portable/HostTargets.h"
#include "ptxopt/Transforms/Portable/LibraryNotes.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Helpers.h"

namespace ptxopt {

using enum HostValue::Kind;

Operand HostConstants::addressOf(const HostValue &value) {
  Variable *&variable = variables_[value];
  if (!variable) {
    variable = &addTable(module_, "__ptxopt_host_" + Twine(variables_.size()), StateSpace::Const,
                         Operand::integer(host_.placeholderFor(value)));
    // So that no assembler takes the placeholder for the value.
    variable->linkage = Linkage::Visible;
  }
  return Operand::address(variable);
}

Register *HostConstants::contains(Builder &builder, HostValue::Range range, Operand pointer) {
  if (range != HostValue::LowMemory)
    pointer =
        builder.compute(Opcode::Sub, Type::U64, {pointer, load(builder, {RangeBegin, range})});
  return builder.compare(Modifier::Lt, Type::U64, pointer, load(builder, {RangeSize, range}));
}

/// Returns the first block of code that stops if it can name the pointer, or goes to `unknown`.
BasicBlock &HostMemoryChecks::searchCulprits(Register *site, Register *pointer,
                                             BasicBlock &unknown) {
  Variable *table = addCulpritTable(module_, host_);
  if (!table)
    return unknown;
  auto addBlock = [&] { return Builder(unknown.parent().createBlock()); };
  Builder start = addBlock(), loop = addBlock(), next = addBlock(), found = addBlock();
  Register *row = start.compute(Opcode::Mov, Type::U64, Operand(table));
  start.block().setFallthrough(&loop.block());
  Register *address = loop.load(StateSpace::Global, Type::U64, Operand::address(row));
  loop.create(Mnemonic::get("add.u64"), {row, row, Operand::integer(16)});
  loop.branchIf(loop.compare(Modifier::Eq, Type::U64, address, Operand::integer(0)), unknown,
                next.block());
  next.branchIf(next.compare(Modifier::Eq, Type::U64, address, pointer), found.block(),
                loop.block());
  emitStop(found, "%s leads to %s",
           {site, found.load(StateSpace::Global, Type::U64, Operand::address(row, -8))});
  return start.block();
}

/// Stands in the place of a high half that is not known.
static constexpr int64_t unknownHalf = 0x70747821;

Register *HostMemoryChecks::lowHalfOnly(Builder &builder, Register *pointer) {
  Register *low = builder.compute(Opcode::And, Type::B64, {pointer, Operand::integer(UINT32_MAX)});
  return builder.compute(Opcode::Or, Type::B64, {low, Operand::integer(unknownHalf << 32)});
}

Function &HostMemoryChecks::badCallFunction() {
  if (badCall_)
    return *badCall_;
  Helper helper = addHelper(module_, "__ptxopt_bad_call", 2);
  Function &function = helper.function;
  markNoReturn(function);
  Register *site = helper.parameters[0], *pointer = helper.parameters[1];
  auto stopping = [&](StringRef format) -> BasicBlock & {
    Builder builder(function.createBlock());
    emitStop(builder, format, {site, pointer});
    return builder.block();
  };
  Builder entry(function.entry()), notNull(function.createBlock()), unknown(function.createBlock());
  auto is = [&](int64_t value) {
    return entry.compare(Modifier::Eq, Type::U64, pointer, Operand::integer(value));
  };
  entry.branchIf(entry.compute(Opcode::Or, Type::Pred, {is(0), is(unknownHalf << 32)}),
                 stopping("%s goes through a null pointer"),
                 searchCulprits(site, pointer, notNull.block()));
  Builder whole(function.createBlock()), half(function.createBlock());
  Register *high = notNull.compute(Opcode::Shr, Type::U64, {pointer, Operand::integer(32)});
  notNull.branchIf(notNull.compare(Modifier::Eq, Type::U64, high, Operand::integer(unknownHalf)),
                   half.block(), whole.block());
  emitStop(half,
           "%s meets an object of no class that has device code in this module: its class lies in "
           "another module, or the object is garbage%s",
           {site, emitNoteOnAllLibraries(half)});
  whole.branchIf(
      constants_.contains(whole, HostValue::OwnFile, pointer),
      stopping(
          "%s leads to the host address %#llx, which has no device code that fits the call: "
          "it is a host-only function or class, a function of another signature, or host data"),
      searchLibraryNotes(site, pointer, unknown.block()));
  emitStop(unknown,
           "%s leads to %#llx, which is no function of this module: the target lies in another "
           "module that has no device code for it, or the pointer is garbage%s",
           {site, pointer, emitNoteOnAllLibraries(unknown)});
  return *(badCall_ = &function);
}

void HostMemoryChecks::emitBadCall(Builder &builder, StringRef site,
                                   std::optional<Operand> pointer) {
  if (!pointer)
    return emitStop(builder,
                    "%s has no possible target in this module: the target is a host-only function, "
                    "or lies in another module that has no device code for it%s",
                    {emitString(builder, site), emitNoteOnAllLibraries(builder)});
  badCalls_.emit(builder, badCallFunction(), {emitString(builder, site), *pointer});
}

Function &HostMemoryChecks::addBadCallTarget(Instruction &call, StringRef site) {
  Function &target = addHelperLike(module_, module_.uniqueName("__ptxopt_bad_target"),
                                   *CallSite(call).signature());
  Builder builder(target.entry());
  emitBadCall(builder, site,
              builder.load(StateSpace::Global, Type::U64, badPointerAddress(module_)));
  return target;
}

void HostMemoryChecks::noteBadPointer(Builder &builder, Operand pointer, Operand isBad) {
  builder.create(Mnemonic::get("st.global.u64"), {badPointerAddress(module_), pointer}, &isBad);
}

const HostMemoryChecks::Twins &HostMemoryChecks::twins() {
  if (twins_)
    return *twins_;
  Twins &twins = twins_.emplace();
  for (auto [index, vtable] : llvm::enumerate(host_.vtables))
    if (Variable *twin = findTwin(module_, index))
      twins.emplace_back(vtable.symbol, twin);
  for (const HostTable &table : host_.tables)
    if (host_.mayBeReadOnDevice(table))
      twins.emplace_back(table.symbol, &addTableCopy(module_, host_, table));
  return twins;
}

/// Rows of {begin, size, twin}, and one of zeros. The twins come first, and then the read-only
/// memory of each loaded file, which has no twin.
Variable &HostMemoryChecks::memoryTable() {
  if (table_)
    return *table_;
  auto placeholder = [&](const HostValue &value) {
    return Operand::integer(host_.placeholderFor(value));
  };
  SmallVector<Operand> rows;
  for (const auto &[symbol, twin] : twins())
    rows.append({placeholder({Address, 0, symbol}), Operand::integer(*twin->size()),
                 Operand(twin).withFlags(Operand::Generic)});
  rows.append({Operand::integer(0), Operand::integer(nullPageSize), Operand::integer(0)});
  for (int64_t range = HostValue::FirstFile; range < HostValue::RangeCount; ++range)
    rows.append(
        {placeholder({RangeBegin, range}), placeholder({RangeSize, range}), Operand::integer(0)});
  rows.append(3, Operand::integer(0));
  table_ = &addTable(module_, "__ptxopt_host_memory", StateSpace::Global, rows);
  table_->linkage = Linkage::Visible;
  return *table_;
}

static Register *isZero(Builder &builder, Register *value) {
  return builder.compare(Modifier::Eq, Type::U64, value, Operand::integer(0));
}

/// The search is inline, since a call would cost the whole kernel registers.
HostMemoryChecks::Misses
HostMemoryChecks::insertSearch(Instruction &load,
                               function_ref<Register *(Builder &, Register *)> needsSearch) {
  BasicBlock &head = *load.parent();
  Function &function = head.parent();
  BasicBlock &rest = head.split(load.getIterator());
  auto addBlock = [&] { return Builder(function.createBlock(), &load); };
  Builder check(head, &load), start = addBlock(), loop = addBlock(), next = addBlock(),
                              found = addBlock(), redirected = addBlock();
  Operand &operand = load.operand(1);
  Register *address =
      check.compute(Opcode::Add, Type::U64, {operand.symbol(), Operand::integer(operand.offset())});
  operand = Operand::address(address);
  Misses misses{address, addBlock(), addBlock(), rest};
  Register *searches = needsSearch(check, address);
  if (load.guard())
    searches = check.compute(Opcode::And, Type::Pred, {searches, *load.guard()});
  check.branchIf(searches, start.block(), rest);

  Register *row = start.compute(Opcode::Mov, Type::U64, Operand(&memoryTable()));
  start.block().setFallthrough(&loop.block());
  auto column = [&](Builder &builder, int32_t index) {
    return builder.load(StateSpace::Global, Type::U64, Operand::address(row, 8 * index));
  };
  Register *offset = loop.compute(Opcode::Sub, Type::U64, {address, column(loop, 0)});
  Register *size = column(loop, 1);
  loop.branchIf(loop.compare(Modifier::Lt, Type::U64, offset, size), found.block(), next.block());
  next.create(Mnemonic::get("add.u64"), {row, row, Operand::integer(24)});
  next.branchIf(isZero(next, size), misses.unknown.block(), loop.block());

  Register *twin = column(found, 2);
  found.branchIf(isZero(found, twin), misses.readOnly.block(), redirected.block());
  redirected.create(Mnemonic::get("add.u64"), {address, twin, offset});
  redirected.block().setFallthrough(&rest);
  return misses;
}

HostMemoryChecks::Misses HostMemoryChecks::insertSearchOutsideVtables(Instruction &load) {
  Misses misses = insertSearch(load, [&](Builder &builder, Register *address) {
    return vtables_.excludes(builder, address);
  });
  misses.readOnly.block().setFallthrough(&misses.unknown.block());
  return misses;
}

/// The address of a word before or after a null vtable pointer counts as null.
static Register *pointerToBlame(Builder &builder, Register *address) {
  Register *shifted =
      builder.compute(Opcode::Add, Type::U64, {address, Operand::integer(nullPageSize)});
  Register *isNull =
      builder.compare(Modifier::Lt, Type::U64, shifted, Operand::integer(2 * nullPageSize));
  return builder.compute(Opcode::Selp, Type::U64, {Operand::integer(0), address, isNull});
}

void HostMemoryChecks::redirectIfOnHost(Instruction &load, StringRef site) {
  Misses misses = insertSearch(load, [&](Builder &builder, Register *address) {
    return builder.compute(Opcode::Or, Type::Pred,
                           {constants_.contains(builder, HostValue::LowMemory, address),
                            constants_.contains(builder, HostValue::Libraries, address)});
  });
  misses.unknown.block().setFallthrough(&misses.load);
  if (site.empty())
    misses.readOnly.block().setFallthrough(&misses.load);
  else
    emitBadCall(misses.readOnly, site, pointerToBlame(misses.readOnly, misses.address));
}

void HostMemoryChecks::redirectWithoutBranch(Instruction &load) {
  Builder builder(load);
  Operand &operand = load.operand(1);
  Register *address = builder.compute(Opcode::Add, Type::U64,
                                      {operand.symbol(), Operand::integer(operand.offset())});
  Register *chosen = address;
  for (const auto &[symbol, twin] : twins()) {
    Register *offset = builder.compute(Opcode::Sub, Type::U64,
                                       {address, constants_.load(builder, {Address, 0, symbol})});
    Register *inTwin =
        builder.compute(Opcode::Add, Type::U64, {emitGenericAddress(builder, *twin), offset});
    Register *isInside =
        builder.compare(Modifier::Lt, Type::U64, offset, Operand::integer(*twin->size()));
    chosen = builder.compute(Opcode::Selp, Type::U64, {inTwin, chosen, isInside});
  }
  operand = Operand::address(chosen);
}

void HostMemoryChecks::redirectOrStop(Instruction &load, StringRef site) {
  Misses misses = insertSearchOutsideVtables(load);
  emitBadCall(misses.unknown, site, pointerToBlame(misses.unknown, misses.address));
}

void HostMemoryChecks::redirectOrSkip(Instruction &load) {
  Misses misses = insertSearchOutsideVtables(load);
  misses.unknown.move(*load.operand(0).plain<Register>(),
                      pointerToBlame(misses.unknown, misses.address));
  misses.unknown.block().setFallthrough(&misses.load.split(std::next(load.getIterator())));
}

} // namespace ptxopt
