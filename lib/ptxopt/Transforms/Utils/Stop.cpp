#include "ptxopt/Transforms/Utils/Stop.h"

#include "ptxopt/Analysis/Traps.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Utils/Data.h"
#include "ptxopt/Transforms/Utils/Helpers.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

constexpr llvm::StringLiteral stopPrefix = "__ptxopt_stop_";

bool isStop(const Function &function) { return function.name().starts_with(stopPrefix); }

static void emitPrintf(Builder &builder, Register *format, ArrayRef<Register *> arguments) {
  Module &module = builder.module();
  // Only one thread gets here, and a stack frame would be part of every kernel that can.
  Variable &buffer =
      addTable(module, module.uniqueName("__ptxopt_stop_arguments"), StateSpace::Global,
               SmallVector<Operand>(arguments.size() + 1, Operand::integer(0)));
  for (auto [index, argument] : llvm::enumerate(arguments))
    builder.store(StateSpace::Global, Type::U64, Operand::address(&buffer, index * 8), argument);
  Register *values = emitGenericAddress(builder, buffer);
  builder.call(
      declareVprintf(module),
      {CallValue::scalar(module, Type::B64, format), CallValue::scalar(module, Type::B64, values)},
      CallValue::scalar(module, Type::B32, builder.function().createRegister(Type::B32)));
}

/// The first thread prints. The others wait for that, since their traps would lose the message.
/// They give up in the end, because on old GPUs they may keep that thread from running.
static Function &stopFunction(Module &module, unsigned argumentCount) {
  std::string name = (stopPrefix + Twine(argumentCount)).str();
  if (auto *existing = dyn_cast_if_present<Function>(module.lookUp(name)))
    return *existing;
  constexpr llvm::StringLiteral flagName = "__ptxopt_stopping";
  Symbol *flag = module.lookUp(flagName);
  if (!flag)
    flag =
        &addTable(module, flagName, StateSpace::Global, {Operand::integer(0), Operand::integer(0)});

  Helper helper = addHelper(module, name, argumentCount + 1);
  Function &function = helper.function;
  markNoReturn(function);
  BasicBlock &print = function.createBlock(), &wait = function.createBlock(),
             &end = function.createBlock();
  constexpr int64_t patience = int64_t(1) << 30;

  Builder entry(function.entry());
  Register *start = entry.readSpecialRegister("%clock64");
  Register *earlier = entry.compute(Mnemonic::get("atom.global.exch.b64"), Type::B64,
                                    {Operand::address(flag), Operand::integer(1)});
  entry.branchIf(entry.compare(Modifier::Ne, Type::U64, earlier, Operand::integer(0)), wait, print);

  Builder printing(print);
  emitPrintf(printing, helper.parameters.front(), ArrayRef(helper.parameters).drop_front());
  printing.create(Mnemonic::get("membar.sys"), {});
  // Its own trap may be put off until the rest of its warp gets there too.
  Operand isPrinted = Operand::address(flag, 8);
  printing.create(Mnemonic::get("st.volatile.global.u64"), {isPrinted, Operand::integer(1)});
  print.setFallthrough(&end);

  Builder waiting(wait);
  Register *waited =
      waiting.compute(Opcode::Sub, Type::S64, {waiting.readSpecialRegister("%clock64"), start});
  Register *printed =
      waiting.compute(Mnemonic::get("ld.volatile.global.u64"), Type::U64, isPrinted);
  Register *goesOn = waiting.compute(
      Opcode::And, Type::Pred,
      {waiting.compare(Modifier::Eq, Type::U64, printed, Operand::integer(0)),
       waiting.compare(Modifier::Lt, Type::S64, waited, Operand::integer(patience))});
  waiting.branchIf(goesOn, wait, end);

  Builder(end).create(Mnemonic::get(Opcode::Trap), {});
  return function;
}

static void callAndTrap(Builder &builder, Function &helper, ArrayRef<Operand> arguments) {
  callHelper(builder, helper, arguments);
  builder.create(Mnemonic::get(Opcode::Trap), {});
  builder.block().setFallthrough(nullptr);
}

void emitStop(Builder &builder, const Twine &format, ArrayRef<Operand> arguments) {
  SmallVector<Operand> values = {emitString(builder, "ptxopt: " + format + "\n")};
  llvm::append_range(values, arguments);
  callAndTrap(builder, stopFunction(builder.module(), arguments.size()), values);
}

void endStopsInLoops(Module &module) {
  llvm::DenseSet<const Function *> helpers;
  for (Function *function : module.definedFunctions())
    if (function->name().starts_with("__ptxopt_") && function->signature.find(".noreturn")) {
      function->signature.directives = {};
      helpers.insert(function);
    }
  for (Function *function : module.definedFunctions())
    for (BasicBlock &block : *function) {
      Instruction *trap = block.terminator();
      if (!endsInTrap(block) || onlyTraps(block))
        continue;
      Instruction &call = *std::prev(trap->getIterator());
      if (!call.is(Opcode::Call) || call.guard() ||
          !helpers.contains(CallSite::calleeOf(call).plain<Function>()))
        continue;
      trap->erase();
      BasicBlock &loop = function->createBlock(&block);
      loop.setFallthrough(&loop);
      block.setFallthrough(&loop);
    }
}

void FinalCalls::emit(Builder &builder, Function &helper, ArrayRef<Operand> arguments) {
  // A debugger should show the line that failed.
  if (builder.module().isDebug())
    return callAndTrap(builder, helper, arguments);
  Function &function = builder.function();
  Call &call = calls_[&function];
  if (!call.block) {
    call.block = &function.createBlock();
    while (call.arguments.size() < arguments.size())
      call.arguments.emplace_back(function.createRegister(Type::B64));
    Builder shared(*call.block);
    callAndTrap(shared, helper, call.arguments);
  }
  for (auto [own, argument] : llvm::zip_equal(call.arguments, arguments))
    builder.move(*own.plain<Register>(), argument);
  builder.block().setFallthrough(call.block);
}

} // namespace ptxopt
