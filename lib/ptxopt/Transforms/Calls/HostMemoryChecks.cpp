#include "ptxopt/Transforms/Calls/HostMemoryChecks.h"

#include "ptxopt/Transforms/Calls/HostTargets.h"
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

/// Looks an address up in a table of {begin, size, twin}. The vtables come first, and then the
/// read-only memory of each loaded file, which has no twin.
Function &HostMemoryChecks::redirectFunction() {
  if (redirect_)
    return *redirect_;
  auto placeholder = [&](const HostValue &value) {
    return Operand::integer(host_.placeholderFor(value));
  };
  SmallVector<Operand> rows;
  for (auto [index, vtable] : llvm::enumerate(host_.vtables))
    if (Variable *twin = findTwin(module_, index))
      rows.append({placeholder({Address, 0, vtable.symbol}), Operand::integer(*twin->size()),
                   Operand(twin).withFlags(Operand::Generic)});
  constexpr int64_t nullPage = 4096;
  rows.append({Operand::integer(0), Operand::integer(nullPage), Operand::integer(0)});
  for (int64_t range = HostValue::FirstFile; range < HostValue::RangeCount; ++range)
    rows.append(
        {placeholder({RangeBegin, range}), placeholder({RangeSize, range}), Operand::integer(0)});
  rows.append(3, Operand::integer(0));
  Variable &table = addTable(module_, "__ptxopt_host_memory", StateSpace::Global, rows);
  table.linkage = Linkage::Visible;

  Helper helper = addHelper(module_, "__ptxopt_redirect", 2, /*hasResult=*/true);
  Function &function = helper.function;
  Register *site = helper.parameters[0], *address = helper.parameters[1];
  Builder entry(function.entry()), loop(function.createBlock()), next(function.createBlock()),
      found(function.createBlock()), redirected(function.createBlock()),
      foreign(function.createBlock()), stop(function.createBlock()), done(function.createBlock());
  auto isZero = [](Builder &builder, Register *value) {
    return builder.compare(Modifier::Eq, Type::U64, value, Operand::integer(0));
  };
  Register *row = entry.compute(Opcode::Mov, Type::U64, Operand(&table));
  auto column = [&](Builder &builder, int32_t index) {
    return builder.load(StateSpace::Global, Type::U64, Operand::address(row, 8 * index));
  };
  entry.move(*helper.result, address);
  entry.block().setFallthrough(&loop.block());

  Register *offset = loop.compute(Opcode::Sub, Type::U64, {address, column(loop, 0)});
  Register *size = column(loop, 1);
  loop.branchIf(loop.compare(Modifier::Lt, Type::U64, offset, size), found.block(), next.block());

  next.create(Mnemonic::get("add.u64"), {row, row, Operand::integer(24)});
  next.branchIf(isZero(next, size), done.block(), loop.block());

  Register *twin = column(found, 2);
  found.branchIf(isZero(found, twin), foreign.block(), redirected.block());

  redirected.create(Mnemonic::get("add.u64"), {helper.result, twin, offset});
  redirected.block().setFallthrough(&done.block());

  foreign.branchIf(isZero(foreign, site), done.block(), stop.block());

  Register *isNull = stop.compare(Modifier::Lt, Type::U64, address, Operand::integer(nullPage));
  callHelper(stop, badCallFunction(),
             {site, stop.compute(Opcode::Selp, Type::U64, {Operand::integer(0), address, isNull})});
  stop.create(Mnemonic::get(Opcode::Trap), {});

  done.create(Mnemonic::get(Opcode::Ret), {});
  return *(redirect_ = &function);
}

void HostMemoryChecks::redirect(Instruction &load, StringRef site) {
  BasicBlock &head = *load.parent();
  BasicBlock &rest = head.split(load.getIterator());
  Builder check(head, &load), lookUp(head.parent().createBlock(&head), &load);
  Operand &operand = load.operand(1);
  Register *address =
      check.compute(Opcode::Add, Type::U64, {operand.symbol(), Operand::integer(operand.offset())});
  Register *mayBeHosts = check.compute(Opcode::Or, Type::Pred,
                                       {constants_.contains(check, HostValue::LowMemory, address),
                                        constants_.contains(check, HostValue::Libraries, address)});
  if (load.guard())
    mayBeHosts = check.compute(Opcode::And, Type::Pred, {mayBeHosts, *load.guard()});
  check.branchIf(Operand(mayBeHosts).negated(), rest, lookUp.block());

  Operand name = site.empty() ? Operand::integer(0) : emitString(lookUp, site);
  lookUp.move(*address, callHelper(lookUp, redirectFunction(), {name, address}));
  lookUp.block().setFallthrough(&rest);
  operand = Operand::address(address);
}

} // namespace ptxopt
