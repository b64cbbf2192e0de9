// dead-code: removes instructions that only compute registers which nothing needs,
// and then the `.local` variables that nothing names.

#include "ptxopt/Analysis/DefUse.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"

namespace ptxopt {

/// Whether the instruction can go if none of the registers that it writes is needed.
static bool isRemovable(const Instruction &instruction, const DefUse &defUse) {
  for (Effect effect : {Effect::WritesMemory, Effect::Synchronizes, Effect::Convergent,
                        Effect::SideEffect, Effect::WritesCarry, Effect::Terminator})
    if (instruction.has(effect))
      return false;
  bool isSeenOutside = false;
  for (unsigned index = 0; index != instruction.operands().size(); ++index)
    if (OperandRole role = instruction.role(index);
        role == OperandRole::Def || role == OperandRole::UseDef)
      instruction.operand(index).forEachLeaf([&](const Operand &leaf) {
        // Old PTX has registers at module level, which are Variables.
        auto *reg = dyn_cast_if_present<Register>(leaf.symbol());
        isSeenOutside |= reg ? defUse.isInSignature(*reg) : leaf.symbol() != nullptr;
      });
  return !isSeenOutside;
}

static bool removeUnusedLocals(Function &function) {
  auto isSlot = [](const Variable *local) {
    return local->space == StateSpace::Local && !local->isRange() && !local->isUsedByDebugInfo();
  };
  if (llvm::none_of(function.locals, isSlot))
    return false;
  llvm::DenseSet<Symbol *> used;
  Module::forEachReference(function, [&](Operand &operand) {
    if (isa<Variable>(operand.symbol()))
      used.insert(operand.symbol());
  });
  return std::erase_if(function.locals,
                       [&](Variable *local) { return isSlot(local) && !used.contains(local); });
}

Changed removeDeadCode(Function &function, PassContext &context) {
  const auto &defUse = context.get<DefUse>(function);
  llvm::DenseSet<Instruction *> dead;
  std::vector<Instruction *> pending;
  function.forEachInstruction([&](Instruction &instruction) {
    if (isRemovable(instruction, defUse))
      dead.insert(&instruction);
    else
      pending.push_back(&instruction);
  });

  std::vector<bool> isNeeded(function.registers().size());
  while (!pending.empty()) {
    Instruction &needed = *pending.back();
    pending.pop_back();
    needed.forEachRegister([&](Operand &, Register &reg, Access access) {
      if (!reads(access) || isNeeded[reg.id()])
        return;
      isNeeded[reg.id()] = true;
      for (Instruction *write : defUse.writes(reg))
        if (dead.erase(write))
          pending.push_back(write);
    });
  }

  for (Instruction *instruction : dead)
    instruction->erase();
  return changedIf(removeUnusedLocals(function) || !dead.empty(), Changed::Instructions);
}

std::unique_ptr<Pass> createDeadCodePass(PassOptions &options) {
  return makeFunctionPass(options, removeDeadCode);
}

} // namespace ptxopt
