#include "ptxopt/Transforms/Portable/Thunks.h"

#include "ptxopt/IR/Builder.h"
#include "ptxopt/Support/Demangle.h"

namespace ptxopt {

std::optional<Thunk> Thunk::parse(StringRef name) {
  MangledName mangled(name);
  if (!mangled.root() || mangled.root()->kind != NamePart::Thunk)
    return std::nullopt;
  ArrayRef<ThunkAdjustment> adjustments = mangled.adjustments();
  return Thunk{adjustments.front(),
               adjustments.size() > 1 ? std::optional(adjustments.back()) : std::nullopt,
               mangled.thunkTarget()};
}

static Register *add(Builder &builder, Operand pointer, Operand offset) {
  return builder.compute(Opcode::Add, Type::S64, {pointer, offset});
}

static Register *addVirtualOffset(Builder &builder, Register *pointer,
                                  std::optional<int64_t> place) {
  if (!place)
    return pointer;
  Register *vtable = builder.load(StateSpace::Generic, Type::U64, Operand::address(pointer));
  return add(builder, pointer,
             builder.load(StateSpace::Generic, Type::U64, Operand::address(vtable, *place)));
}

/// Null stays null. `builder` goes on in a new block.
static void adjustResult(Builder &builder, Register &pointer, const ThunkAdjustment &adjustment) {
  Builder notNull(builder.function().createBlock()), rest(builder.function().createBlock());
  builder.branchIf(builder.compare(Modifier::Eq, Type::U64, &pointer, Operand::integer(0)),
                   rest.block(), notNull.block());
  Register *object = builder.function().createRegister(Type::B64);
  notNull.move(*object, &pointer);
  notNull.move(pointer, add(notNull, addVirtualOffset(notNull, object, adjustment.vtableOffset),
                            Operand::integer(adjustment.bytes)));
  notNull.block().setFallthrough(&rest.block());
  builder = rest;
}

static ArrayRef<Variable *> copyParameters(Module &module, ArrayRef<Variable *> models) {
  SmallVector<Variable *> copies;
  for (const Variable *model : models) {
    copies.push_back(&module.create<Variable>(*model));
    copies.back()->setName(module.uniqueLocalName());
  }
  return module.copy<Variable *>(copies);
}

/// A new register for each aligned piece of a `.param` variable.
static CallValue splitIntoRegisters(Function &function, Variable &shape) {
  unsigned width = 8 * std::min<uint64_t>(shape.effectiveAlignment(), 8);
  CallValue value{&shape};
  for (uint64_t offset = 0; offset < *shape.size(); offset += width / 8)
    value.pieces.push_back({int32_t(offset), bitsType(width),
                            function.createRegister(bitsType(std::max(width, 16U)))});
  return value;
}

Function *addThunk(const Thunk &thunk, Function &target) {
  const Signature &model = target.signature;
  auto isPlain = [](const Variable *each) {
    return each->space == StateSpace::Param && each->size();
  };
  // A result that is returned through memory comes before `this`.
  size_t self = model.parameters.size() - 1 - parameterCount(thunk.target).value_or(~0U);
  if (self > 1 || self >= model.parameters.size() || model.parameters[self]->size() != 8 ||
      !llvm::all_of(model.parameters, isPlain) || !llvm::all_of(model.results, isPlain) ||
      (thunk.result && (model.results.size() != 1 || model.results[0]->size() != 8)))
    return nullptr;

  Module &module = target.module();
  Function &function = module.addFunction(module.uniqueName("__ptxopt_thunk"));
  function.isNormalized = true;
  function.signature.parameters = copyParameters(module, model.parameters);
  function.signature.results = copyParameters(module, model.results);
  Builder builder(function.createBlock());

  SmallVector<CallValue> arguments, results;
  for (auto [own, theirs] : llvm::zip(function.signature.parameters, model.parameters))
    for (const CallValue::Piece &piece :
         arguments.emplace_back(splitIntoRegisters(function, *theirs)).pieces)
      builder.create(Mnemonic::get(Opcode::Ld, {}, StateSpace::Param, piece.type),
                     {piece.value, Operand::address(own, piece.offset)});
  Operand &pointer = arguments[self].pieces.front().value;
  pointer = addVirtualOffset(builder, add(builder, pointer, Operand::integer(thunk.self.bytes)),
                             thunk.self.vtableOffset);

  for (Variable *result : model.results)
    results.push_back(splitIntoRegisters(function, *result));
  builder.call(target, arguments, results);
  if (thunk.result)
    adjustResult(builder, *results.front().pieces.front().value.plain<Register>(), *thunk.result);
  for (auto [own, result] : llvm::zip(function.signature.results, results))
    for (const CallValue::Piece &piece : result.pieces)
      builder.store(StateSpace::Param, piece.type, Operand::address(own, piece.offset),
                    piece.value);
  builder.create(Mnemonic::get(Opcode::Ret), {});
  return &function;
}

} // namespace ptxopt
