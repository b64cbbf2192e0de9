#include "ptxopt/Transforms/Utils/Data.h"

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace ptxopt {

void setElements(Module &module, Variable &array, ArrayRef<Operand> values) {
  array.dimensions = module.copy<uint64_t>(values.size());
  array.initializer = &module.createDataList();
  array.initializer->open();
  for (Operand value : values)
    array.initializer->append(value);
  array.initializer->close();
}

static Variable &addArray(Module &module, const Twine &name, StateSpace space, Type type,
                          ArrayRef<Operand> values) {
  Variable &array = module.addVariable(name);
  array.space = space;
  array.type = type;
  array.alignment = byteSize(type);
  setElements(module, array, values);
  return array;
}

Variable &addTable(Module &module, const Twine &name, StateSpace space, ArrayRef<Operand> values) {
  return addArray(module, name, space, module.pointerType(), values);
}

void moveIntoPool(Module &module, const llvm::DenseMap<Symbol *, int32_t> &offsets, Variable &pool,
                  HostProgram *host) {
  if (host)
    for (auto [vtable, offset] : offsets)
      host->pooledVtables[vtable] = {&pool, offset};
  for (Symbol *user : module.symbols())
    Module::forEachReference(*user, [&](Operand &operand) {
      if (auto found = offsets.find(operand.symbol()); found != offsets.end()) {
        operand.setSymbol(&pool);
        operand.setOffset(operand.offset() + found->second);
      }
    });
  module.eraseSymbols(
      [&](Symbol &symbol) { return offsets.contains(&symbol) && !symbol.isUsedByDebugInfo(); });
}

Register *emitGenericAddress(Builder &builder, Variable &variable) {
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
  return emitGenericAddress(builder, addString(builder.module(), text));
}

} // namespace ptxopt
