#include "ptxopt/Transforms/Calls/HostMemoryChecks.h"

#include "ptxopt/Transforms/Calls/HostTargets.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Helpers.h"
#include "ptxopt/Transforms/Utils/Stop.h"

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
  Builder entry(function.entry()), notNull(function.createBlock());
  entry.branchIf(entry.compare(Modifier::Eq, Type::U64, pointer, Operand::integer(0)),
                 stopping("%s goes through a null pointer"), notNull.block());
  notNull.branchIf(
      constants_.contains(notNull, HostValue::OwnFile, pointer),
      stopping(
          "%s leads to the host address %#llx, which has no device code that fits the call: "
          "it is a host-only function or class, a function of another signature, or host data"),
      stopping(
          "%s leads to %#llx, which is no function of this module: the target lies in another "
          "module (a shared library or the program that loaded one), or the pointer is garbage"));
  return *(badCall_ = &function);
}

void HostMemoryChecks::emitBadCall(Builder &builder, StringRef site,
                                   std::optional<Operand> pointer) {
  if (!pointer)
    return emitStop(builder,
                    "%s has no possible target in this module: the target is a host-only function, "
                    "or lies in another module (a shared library or the program that loaded one)",
                    Operand(emitString(builder, site)));
  callHelper(builder, badCallFunction(), {emitString(builder, site), *pointer});
  builder.create(Mnemonic::get(Opcode::Trap), {});
}

/// Rows of {begin, size, twin}, and one of zeros. The vtables come first, and then the read-only
/// memory of each loaded file, which has no twin.
Variable &HostMemoryChecks::memoryTable() {
  if (table_)
    return *table_;
  auto placeholder = [&](const HostValue &value) {
    return Operand::integer(host_.placeholderFor(value));
  };
  SmallVector<Operand> rows;
  for (auto [index, vtable] : llvm::enumerate(host_.vtables))
    if (Variable *twin = findTwin(module_, index))
      rows.append({placeholder({Address, 0, vtable.symbol}), Operand::integer(*twin->size()),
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
void HostMemoryChecks::redirect(Instruction &load, StringRef site) {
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
  Register *mayBeOnHost =
      check.compute(Opcode::Or, Type::Pred,
                    {constants_.contains(check, HostValue::LowMemory, address),
                     constants_.contains(check, HostValue::Libraries, address)});
  if (load.guard())
    mayBeOnHost = check.compute(Opcode::And, Type::Pred, {mayBeOnHost, *load.guard()});
  check.branchIf(mayBeOnHost, start.block(), rest);

  Register *row = start.compute(Opcode::Mov, Type::U64, Operand(&memoryTable()));
  start.block().setFallthrough(&loop.block());
  auto column = [&](Builder &builder, int32_t index) {
    return builder.load(StateSpace::Global, Type::U64, Operand::address(row, 8 * index));
  };
  Register *offset = loop.compute(Opcode::Sub, Type::U64, {address, column(loop, 0)});
  Register *size = column(loop, 1);
  loop.branchIf(loop.compare(Modifier::Lt, Type::U64, offset, size), found.block(), next.block());
  next.create(Mnemonic::get("add.u64"), {row, row, Operand::integer(24)});
  next.branchIf(isZero(next, size), rest, loop.block());

  BasicBlock *foreign = &rest;
  if (!site.empty()) {
    Builder stop = addBlock();
    Register *isNull =
        stop.compare(Modifier::Lt, Type::U64, address, Operand::integer(nullPageSize));
    emitBadCall(stop, site,
                stop.compute(Opcode::Selp, Type::U64, {Operand::integer(0), address, isNull}));
    foreign = &stop.block();
  }
  Register *twin = column(found, 2);
  found.branchIf(isZero(found, twin), *foreign, redirected.block());
  redirected.create(Mnemonic::get("add.u64"), {address, twin, offset});
  redirected.block().setFallthrough(&rest);
}

} // namespace ptxopt
