#include "ptxopt/Transforms/Utils/Forwarding.h"

#include "ptxopt/IR/Module.h"

namespace ptxopt {

bool canForward(const Signature &signature) {
  constexpr uint64_t largest = 256;
  auto isSmall = [](const Variable *value) {
    uint64_t size = value->size().value_or(0);
    return value->space == StateSpace::Param && value->vectorWidth == 1 && size &&
           size <= (value->dimensions.empty() ? 8 : largest);
  };
  return !signature.hasEllipsis && signature.results.size() <= 1 &&
         llvm::all_of(signature.parameters, isSmall) && llvm::all_of(signature.results, isSmall);
}

bool canForward(const CallSite &call) {
  auto fits = [](const CallValue &value, const Variable *declared) {
    return value.shape && llvm::all_of(value.pieces, [&](const CallValue::Piece &piece) {
             auto *reg = piece.value.plain<Register>();
             return !(reg && reg->isVector()) && piece.offset >= 0 &&
                    piece.offset + byteSize(piece.type) <= *declared->size();
           });
  };
  auto allFit = [&](ArrayRef<CallValue> values, ArrayRef<Variable *> declared) {
    return std::equal(values.begin(), values.end(), declared.begin(), declared.end(), fits);
  };
  const Signature *signature = call.signature();
  return signature && canForward(*signature) && CallSite(call.instruction()).isKnown() &&
         !call.instruction().guard() && allFit(call.arguments, signature->parameters) &&
         allFit(call.results, signature->results);
}

CallValue valueInRegisters(Function &function, Variable &declared) {
  CallValue value{&declared};
  uint64_t size = *declared.size();
  uint64_t widest =
      declared.dimensions.empty() ? size : std::min<uint64_t>(declared.effectiveAlignment(), 4);
  for (uint64_t offset = 0; offset != size;) {
    unsigned width = 8 * std::min(widest, std::bit_floor(size - offset));
    value.pieces.push_back({int32_t(offset), bitsType(width),
                            function.createRegister(bitsType(std::max(width, 16U)))});
    offset += width / 8;
  }
  return value;
}

void loadValue(Builder &builder, Variable &from, const CallValue &value) {
  for (const CallValue::Piece &piece : value.pieces)
    builder.create(Mnemonic::get(Opcode::Ld, {}, from.space, piece.type),
                   {piece.value, Operand::address(&from, piece.offset)});
}

void storeValue(Builder &builder, Variable &to, const CallValue &value) {
  for (const CallValue::Piece &piece : value.pieces)
    builder.store(to.space, piece.type, Operand::address(&to, piece.offset), piece.value);
}

Forwarder addForwarder(const Twine &name, const CallSite &model, unsigned extraCount) {
  Module &module = model.instruction().parent()->parent().module();
  Function &function = module.addFunction(module.uniqueName(name));
  function.isNormalized = true;
  function.sourceOffset = model.instruction().sourceOffset();
  Builder builder(function.createBlock(), &model.instruction());

  auto declare = [&](const Variable &like, SmallVectorImpl<Variable *> &list) -> Variable & {
    auto &own = module.create<Variable>(like);
    own.setName(module.uniqueLocalName());
    own.isLocal = true;
    list.push_back(&own);
    return own;
  };
  SmallVector<Variable *> parameters, results;
  CallSite call = model;
  for (auto [argument, declared] : llvm::zip(call.arguments, model.signature()->parameters)) {
    argument = valueInRegisters(function, *declared);
    loadValue(builder, declare(*declared, parameters), argument);
  }
  SmallVector<Register *, 2> extras;
  while (extras.size() < extraCount) {
    Variable &own = declare(*CallValue::scalar(module, module.pointerType(), {}).shape, parameters);
    extras.push_back(builder.load(StateSpace::Param, module.pointerType(), Operand::address(&own)));
    call.callee = extras.front();
  }
  for (auto [result, declared] : llvm::zip(call.results, model.signature()->results))
    result = valueInRegisters(function, *declared);

  // Other callers may not be able to promise `.uni`.
  Instruction &forwarded =
      builder.insert(createCall(module, Mnemonic::get(Opcode::Call), call.callee, call.arguments,
                                call.results, call.targets));
  for (auto [result, declared] : llvm::zip(call.results, model.signature()->results))
    storeValue(builder, declare(*declared, results), result);
  builder.create(Mnemonic::get(Opcode::Ret), {});
  function.signature.parameters = module.copy<Variable *>(parameters);
  function.signature.results = module.copy<Variable *>(results);
  return {function, forwarded, extras};
}

} // namespace ptxopt
