#include "ptxopt/Transforms/Check/Guards/PointerCheck.h"

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Transforms/Check/Guards/GuardCode.h"
#include "ptxopt/Transforms/Devirt/Numbering.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Helpers.h"

namespace ptxopt {
namespace {

/// The words of an entry in the table.
enum Field : uint8_t { Start, Size, SignatureNumber, Text, FieldCount };

/// Stand-ins for a signature's number: one that matches no entry, and one for memory that may be
/// read.
constexpr uint64_t noSignature = ~uint64_t(0), mayBeRead = noSignature - 1;

constexpr llvm::StringLiteral portableCalls = "build with ptxopt-nvcc -Xptxas -pass=portable-calls";

} // namespace

PointerCheck::PointerCheck(Module &module, const World &world, ArrayRef<Function *> functions)
    : module_(module), world_(world) {
  for (Function *function : functions)
    addEntry(function, 1, numberOf(function->signature),
             "the function " + quotedName(*function) +
                 ", of another signature or vtable slot. Check the casts, and the object's type");
  addEntry(Operand::integer(0), 1, 0, "null. Set it before the kernel runs");
  if (world.host)
    addHostEntries(*world.host);
  buildFunction();
}

uint64_t PointerCheck::numberOf(const Signature &signature) {
  size_t index =
      llvm::find_if(signatures_,
                    [&](const Signature *known) { return passSameValues(*known, signature); }) -
      signatures_.begin();
  if (index == signatures_.size())
    signatures_.push_back(&signature);
  return index + 1;
}

void PointerCheck::addEntry(Operand start, uint64_t size, uint64_t signature, const Twine &text) {
  Operand string = Operand(&addString(module_, text)).withFlags(Operand::Generic);
  llvm::append_range(
      entries_, std::array{start, Operand::integer(size), Operand::integer(signature), string});
}

void PointerCheck::addHostEntries(HostProgram &host) {
  for (const HostFunction &function : host.functions) {
    if (!function.isAddressTaken)
      continue;
    std::string remedy = function.mayRunOnDevice()
                             ? "Take the address in device code, or " + portableCalls.str()
                             : "It has no device version that a call could reach";
    addEntry(Operand::integer(host.addressOf(function.symbol)), 1, 0,
             "the host's address of function '" + sourceName(function.symbol.name) + "'. " +
                 remedy);
  }
  for (const HostVtable &vtable : host.vtables) {
    if (!vtable.isUsed || !host.mayBeReadOnDevice(vtable))
      continue;
    Operand address = Operand::integer(host.addressOf(vtable.symbol));
    // With no slots, the vtable pointer lies just past the end.
    addEntry(address, vtable.words.size() * sizeof(uint64_t) + 1, 0,
             "the host's vtable of class '" + className(vtable.symbol.name) +
                 "'. Construct the object in device code, or " + portableCalls);
    if (!hostVtableSample_)
      hostVtableSample_ = &addTable(module_, module_.uniqueName("__ptxopt_guard_host_vtable"),
                                    StateSpace::Const, address);
  }
  // Last, as it covers all the above. The device may be able to read there, but never to call.
  addEntry(Operand::integer(host.placeholderFor({HostValue::Kind::RangeBegin, HostValue::OwnFile})),
           host.placeholderFor({HostValue::Kind::RangeSize, HostValue::OwnFile}), mayBeRead,
           "an address in the host program. Take the address or construct the object in device "
           "code, or " +
               portableCalls);
}

Register *PointerCheck::isInHostProgram(Builder &builder, Operand address) {
  auto bound = [&](HostValue::Kind kind) {
    return Operand::integer(world_.host->placeholderFor({kind, HostValue::OwnFile}));
  };
  if (!hostProgram_)
    hostProgram_ =
        &addTable(module_, module_.uniqueName("__ptxopt_guard_host_program"), StateSpace::Const,
                  {bound(HostValue::Kind::RangeBegin), bound(HostValue::Kind::RangeSize)});
  auto load = [&](int32_t offset) {
    return builder.load(StateSpace::Const, Type::U64, Operand::address(hostProgram_, offset));
  };
  Register *offset = builder.compute(Opcode::Sub, Type::U64, {address, load(0)});
  return builder.compare(Modifier::Lt, Type::U64, offset, load(8));
}

/// check(value, what, signature, unlisted)
void PointerCheck::buildFunction() {
  Variable &table =
      addTable(module_, module_.uniqueName("__ptxopt_guard_names"), StateSpace::Global, entries_);
  Helper helper = addHelper(module_, module_.uniqueName("__ptxopt_guard_check"), 4);
  Function &function = *(function_ = &helper.function);
  Register *value = helper.parameters[0], *what = helper.parameters[1],
           *signature = helper.parameters[2], *unlisted = helper.parameters[3];
  BasicBlock &search = function.createBlock(), &listed = function.createBlock(),
             &stop = function.createBlock(), &pass = function.createBlock();
  Register *text = function.createRegister(Type::B64);

  Builder builder(function.entry());
  // Leaves for `target` if the comparison holds, and otherwise goes on in a new block.
  auto leaveIf = [&](Operand left, Modifier comparison, Operand right, BasicBlock &target) {
    BasicBlock &next = function.createBlock(&builder.block());
    builder.branchIf(builder.compare(comparison, Type::U64, left, right), target, next);
    builder = Builder(next);
  };
  auto number = [](auto constant) { return Operand::integer(static_cast<int64_t>(constant)); };
  constexpr int32_t wordSize = sizeof(uint64_t);

  Register *entry = builder.compute(Opcode::Mov, Type::U64, Operand(&table));
  Register *end =
      builder.compute(Opcode::Add, Type::U64, {entry, number(entries_.size() * wordSize)});
  builder.block().setFallthrough(&search);
  auto load = [&](Field field) {
    return builder.load(StateSpace::Global, Type::U64, Operand::address(entry, field * wordSize));
  };

  builder = Builder(search);
  Register *offset = builder.compute(Opcode::Sub, Type::U64, {value, load(Start)});
  leaveIf(offset, Modifier::Lt, load(Size), listed);
  builder.create(Mnemonic::get("add.u64"), {entry, entry, number(FieldCount * wordSize)});
  leaveIf(entry, Modifier::Lt, end, search);

  leaveIf(unlisted, Modifier::Eq, number(Unlisted::Pass), pass);
  builder.move(*text, emitString(builder, "a function of another module, or garbage. For units of "
                                          "one program use -rdc=true, or " +
                                              portableCalls));
  // A whole program's pointers are small numbers. In loose PTX this module's own may be too.
  if (world_.isClosed || world_.isRelocatable)
    leaveIf(value, Modifier::Lt, number(1 << 22), stop);
  leaveIf(builder.compute(Opcode::Sub, Type::U64, {value, number(functionNumbersBegin)}),
          Modifier::Lt, number(functionNumbersEnd - functionNumbersBegin), stop);
  builder.move(*text, emitString(builder, "unknown: garbage, or an address from the host or from "
                                          "another module. ptxopt::where() tells which"));
  leaveIf(unlisted, Modifier::Eq, number(Unlisted::Stop), stop);
  // Only in a relocatable module is every pointer the address of an instruction.
  if (world_.isRelocatable)
    leaveIf(builder.compute(Opcode::And, Type::B64, {value, number(7)}), Modifier::Ne, number(0),
            stop);
  builder.block().setFallthrough(&pass);

  builder = Builder(listed);
  builder.move(*text, load(Text));
  leaveIf(load(SignatureNumber), Modifier::Eq, signature, pass);
  builder.block().setFallthrough(&stop);

  builder = Builder(stop);
  emitThreadStop(builder, "%s 0x%llx, which is %s", {what, value, text});
  Builder(pass).create(Mnemonic::get(Opcode::Ret), {});
}

void PointerCheck::emit(Builder &builder, Operand value, const Twine &what, uint64_t signature,
                        Unlisted unlisted) const {
  callHelper(builder, *function_,
             {value, emitString(builder, what), Operand::integer(signature),
              Operand::integer(static_cast<int64_t>(unlisted))});
}

Function &PointerCheck::failureFunction() {
  if (failure_)
    return *failure_;
  Helper helper = addHelper(module_, module_.uniqueName("__ptxopt_guard_failure"), 2);
  markNoReturn(helper.function);
  Builder builder(helper.function.entry());
  callHelper(builder, *function_,
             {helper.parameters[0], helper.parameters[1], Operand::integer(noSignature),
              Operand::integer(static_cast<int64_t>(Unlisted::Stop))});
  builder.create(Mnemonic::get(Opcode::Trap), {});
  return *(failure_ = &helper.function);
}

void PointerCheck::emitFailure(Builder &builder, Operand value, const Twine &what) {
  emitFailure(builder, value, emitString(builder, what));
}

void PointerCheck::emitFailure(Builder &builder, Operand value, Register *what) {
  failures_.emit(builder, failureFunction(), {value, what});
}

void PointerCheck::emitForCall(Builder &builder, Operand pointer, const Signature &signature,
                               const Twine &what) {
  emit(builder, pointer, what, numberOf(signature),
       world_.isClosed ? Unlisted::Stop : Unlisted::PassIfPlausible);
}

void PointerCheck::emitForRead(Builder &builder, Operand address, const Twine &what) const {
  emit(builder, address, what, mayBeRead, Unlisted::Pass);
}

} // namespace ptxopt
