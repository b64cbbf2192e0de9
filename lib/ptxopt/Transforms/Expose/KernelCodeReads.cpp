#include "ptxopt/Transforms/Expose/KernelCodeReads.h"

#include "ptxopt/IR/Builder.h"

namespace ptxopt {

/// The register that an instruction computes an address into, if it does nothing else.
static Register *derivedAddress(const Instruction &instruction) {
  static constexpr Opcode derivations[] = {Opcode::Mov, Opcode::Add, Opcode::Sub, Opcode::Selp,
                                           Opcode::Cvta};
  if (!llvm::is_contained(derivations, instruction.opcode()) || !instruction.mnemonic().isPure())
    return nullptr;
  return instruction.operand(0).plain<Register>();
}

/// The registers whose value can reach anything but the address of a load.
static llvm::DenseSet<Register *> escapingRegisters(Function &function) {
  llvm::DenseMap<Register *, SmallVector<Register *, 2>> sources;
  SmallVector<Register *> pending;
  for (const Variable *result : function.signature.results)
    if (result->reg)
      pending.push_back(result->reg);
  function.forEachInstruction([&](Instruction &instruction) {
    Register *derived = derivedAddress(instruction);
    instruction.forEachRegister([&](Operand &operand, Register &reg, Access access) {
      if (!reads(access) || (instruction.is(Opcode::Ld) && operand.is(Operand::Kind::Address)))
        return;
      if (derived)
        sources[derived].push_back(&reg);
      else
        pending.push_back(&reg);
    });
  });

  llvm::DenseSet<Register *> escaping;
  while (!pending.empty())
    if (Register *reg = pending.pop_back_val(); escaping.insert(reg).second)
      llvm::append_range(pending, sources.lookup(reg));
  return escaping;
}

void readKernelCodeThroughTable(Module &module, Variable &table, ArrayRef<AddressEntry> entries) {
  llvm::DenseMap<Symbol *, Operand> slots;
  for (auto [index, entry] : llvm::enumerate(entries))
    if (entry.kind == PTXOPT_KERNEL && entry.symbol)
      slots[entry.symbol] = Operand::address(&table, static_cast<int32_t>(entryOffset(index)));

  for (Function *function : module.definedFunctions()) {
    std::optional<llvm::DenseSet<Register *>> escaping;
    function->forEachInstruction([&](Instruction &instruction) {
      Register *result = instruction.is(Opcode::Mov) ? derivedAddress(instruction) : nullptr;
      if (!result || bitWidth(result->type()) != bitWidth(table.type))
        return;
      auto slot = slots.find(instruction.operand(1).plain<Function>());
      if (slot == slots.end())
        return;
      if (!escaping)
        escaping = escapingRegisters(*function);
      if (!escaping->contains(result))
        instruction.operand(1) =
            Builder(instruction).load(StateSpace::Global, table.type, slot->second);
    });
  }
}

} // namespace ptxopt
