#include "ptxopt/Analysis/StackGuesses.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

StackGuesses::StackGuesses(Function &function, AnalysisManager &analyses)
    : flow_(analyses.get<ControlFlow>(function)), values_(analyses.get<Values>(function)) {
  unsigned width = function.module().pointerWidth();
  for (BasicBlock *block : flow_.order())
    for (Instruction &instruction : *block) {
      positions_.try_emplace(&instruction, positions_.size());
      if (!isPlainAccess(instruction) || bitWidth(instruction.mnemonic().type()) != width)
        continue;
      std::optional<SymbolicValue> place = guess(addressOf(instruction));
      if (!place || cast<Variable>(place->base)->space != StateSpace::Local)
        continue;
      for (const Operand &value : dataOf(instruction)) {
        if (instruction.is(Opcode::St))
          stores_[{place->base, place->offset}].push_back({&instruction, value});
        else if (std::optional<SymbolicValue> content = contentOf(*place, instruction))
          loaded_[value.symbol()] = *content;
        place->offset += width / 8;
      }
    }
}

std::optional<SymbolicValue> StackGuesses::guess(const Operand &operand) const {
  std::optional<SymbolicValue> value = values_.of(operand);
  if (!value || value->isNumber())
    return std::nullopt;
  if (isa<Variable>(value->base))
    return value;
  auto content = loaded_.find(value->base);
  if (content == loaded_.end())
    return std::nullopt;
  SymbolicValue address = content->second;
  address.offset += value->offset;
  return address;
}

std::optional<SymbolicValue> StackGuesses::contentOf(const SymbolicValue &place,
                                                     const Instruction &user) const {
  auto stores = stores_.find({place.base, place.offset});
  if (stores == stores_.end())
    return std::nullopt;
  for (const auto &[store, value] : llvm::reverse(stores->second))
    if (positions_.at(store) < positions_.lookup(&user) &&
        flow_.dominates(*store->parent(), *user.parent()))
      return guess(value);
  // Each way may have its own copy of the constructor.
  const Store &first = stores->second.front();
  auto agrees = [&](const Store &other) { return guess(other.value) == guess(first.value); };
  if (positions_.at(first.instruction) < positions_.lookup(&user) &&
      llvm::all_of(stores->second, agrees))
    return guess(first.value);
  return std::nullopt;
}

static bool isAddressPoint(const std::optional<SymbolicValue> &value) {
  return value && value->conversion == SymbolicValue::Conversion::ToGeneric &&
         isVtable(*cast<Variable>(value->base));
}

std::optional<SymbolicValue> StackGuesses::vtableIn(const Operand &pointer) const {
  std::optional<SymbolicValue> value = guess(pointer);
  return isAddressPoint(value) ? value : std::nullopt;
}

std::optional<SymbolicValue> StackGuesses::loadedInto(const Register &reg) const {
  auto content = loaded_.find(&reg);
  return content == loaded_.end() ? std::nullopt : std::optional(content->second);
}

bool StackGuesses::leadsToObject(const Operand &pointer, const Instruction &user) const {
  std::optional<SymbolicValue> place = guess(pointer);
  return place && isAddressPoint(contentOf(*place, user));
}

} // namespace ptxopt
