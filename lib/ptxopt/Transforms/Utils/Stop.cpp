#include "ptxopt/Transforms/Utils/Stop.h"

#include "ptxopt/Transforms/Utils/Describe.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace ptxopt {

static Variable &addArray(Module &module, const Twine &name, StateSpace space, Type type,
                          ArrayRef<Operand> values) {
  Variable &array = module.addVariable(name);
  array.space = space;
  array.type = type;
  array.alignment = byteSize(type);
  array.dimensions = module.copy<uint64_t>(values.size());
  array.initializer = &module.createDataList();
  array.initializer->open();
  for (Operand value : values)
    array.initializer->append(value);
  array.initializer->close();
  return array;
}

Variable &addTable(Module &module, const Twine &name, StateSpace space, ArrayRef<Operand> values) {
  return addArray(module, name, space, Type::U64, values);
}

static Register *genericAddress(Builder &builder, Variable &variable) {
  return builder.compute(Mnemonic::get(Opcode::Cvta, {}, variable.space, Type::U64), Type::U64,
                         Operand(&variable));
}

Variable &addString(Module &module, const Twine &text) {
  std::string bytes = text.str() + '\0';
  std::string name = "__ptxopt_text_" + llvm::utohexstr(llvm::xxh3_64bits(bytes));
  auto *string = dyn_cast_if_present<Variable>(module.lookUp(name));
  if (!string) {
    auto values = llvm::map_to_vector(bytes, [](unsigned char c) { return Operand::integer(c); });
    string = &addArray(module, name, StateSpace::Global, Type::B8, values);
  }
  return *string;
}

Register *emitString(Builder &builder, const Twine &text) {
  return genericAddress(builder, addString(builder.module(), text));
}

std::string describeCall(const Instruction &call) {
  const Function &caller = call.parent()->parent();
  std::string line = call.loc() ? " at " + fileAndLine(caller.module().locate(call)) : "";
  return "the call" + line + " in " + quotedName(caller);
}

static Variable *createParameter(Module &module, StateSpace space, Type type) {
  auto &parameter = module.create<Variable>(module.uniqueLocalName());
  parameter.space = space;
  parameter.type = type;
  parameter.isLocal = true;
  return &parameter;
}

Helper addHelper(Module &module, const Twine &name, unsigned parameterCount, bool hasResult) {
  Helper helper{module.addFunction(name), {}, nullptr};
  Function &function = helper.function;
  function.isNormalized = true;
  function.createBlock();
  SmallVector<Variable *> variables;
  for (unsigned index = 0; index < parameterCount + hasResult; ++index) {
    Variable *variable =
        variables.emplace_back(createParameter(module, StateSpace::Reg, Type::B64));
    variable->reg =
        helper.parameters.emplace_back(&function.addRegister(variable->name(), *variable));
  }
  ArrayRef<Variable *> all = module.copy<Variable *>(variables);
  function.signature.parameters = all.take_front(parameterCount);
  function.signature.results = all.drop_front(parameterCount);
  if (hasResult)
    helper.result = helper.parameters.pop_back_val();
  return helper;
}

void markNoReturn(Function &helper) {
  if (helper.module().version >= PtxVersion{6, 4})
    helper.signature.directives = helper.module().copy<Directive>(Directive{".noreturn"});
}

Register *callHelper(Builder &builder, Function &helper, ArrayRef<Operand> arguments) {
  auto inRegister = [](Operand value) { return CallValue{nullptr, {{0, Type::None, value}}}; };
  SmallVector<CallValue> results;
  Register *result = nullptr;
  if (!helper.signature.results.empty())
    results.push_back(inRegister(result = builder.function().createRegister(Type::B64)));
  builder.call(helper, llvm::map_to_vector(arguments, inRegister), results);
  return result;
}

static Function &declareVprintf(Module &module) {
  if (auto *declared = dyn_cast_if_present<Function>(module.lookUp("vprintf")))
    return *declared;
  Function &vprintf = module.addFunction("vprintf");
  vprintf.linkage = Linkage::Extern;
  auto parameter = [&](Type type) { return createParameter(module, StateSpace::Param, type); };
  vprintf.signature.results = module.copy<Variable *>(parameter(Type::B32));
  vprintf.signature.parameters =
      module.copy<Variable *>({parameter(Type::B64), parameter(Type::B64)});
  return vprintf;
}

static void emitPrintf(Builder &builder, Register *format, ArrayRef<Register *> arguments) {
  Module &module = builder.module();
  Variable model;
  model.space = StateSpace::Local;
  model.type = Type::B64;
  model.isLocal = true;
  model.dimensions = module.copy<uint64_t>(arguments.size() + 1);
  Variable &buffer = builder.function().createLocalLike(model);
  for (auto [index, argument] : llvm::enumerate(arguments))
    builder.store(StateSpace::Local, Type::U64, Operand::address(&buffer, index * 8), argument);
  Register *values = genericAddress(builder, buffer);
  builder.call(
      declareVprintf(module),
      {CallValue::scalar(module, Type::B64, format), CallValue::scalar(module, Type::B64, values)},
      CallValue::scalar(module, Type::B32, builder.function().createRegister(Type::B32)));
}

/// The first thread prints. The others wait for that, since their traps would lose the message.
/// They give up in the end, because on old GPUs they may keep that thread from running.
static Function &stopFunction(Module &module, unsigned argumentCount) {
  std::string name = "__ptxopt_stop_" + std::to_string(argumentCount);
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
  auto now = [&](Builder &builder) {
    auto &clock = module.create<SpecialRegister>("%clock64", *lookUpSpecialRegister("%clock64"));
    return builder.compute(Opcode::Mov, Type::U64, Operand(&clock));
  };
  constexpr int64_t patience = int64_t(1) << 30;

  Builder entry(function.entry());
  Register *start = now(entry);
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
  Register *waited = waiting.compute(Opcode::Sub, Type::S64, {now(waiting), start});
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

void emitStop(Builder &builder, const Twine &format, ArrayRef<Operand> arguments) {
  SmallVector<Operand> values = {emitString(builder, "ptxopt: " + format + "\n")};
  llvm::append_range(values, arguments);
  callHelper(builder, stopFunction(builder.module(), arguments.size()), values);
  builder.create(Mnemonic::get(Opcode::Trap), {});
  builder.block().setFallthrough(nullptr);
}

} // namespace ptxopt
