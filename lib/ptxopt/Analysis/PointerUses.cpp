#include "ptxopt/Analysis/PointerUses.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/References.h"
#include "ptxopt/Analysis/TypeQueries.h"
#include "ptxopt/Analysis/Values.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

bool isIndirectLoad(const Instruction &instruction) {
  StateSpace space = instruction.mnemonic().space();
  return instruction.is(Opcode::Ld) &&
         (space == StateSpace::Generic || space == StateSpace::Global) &&
         instruction.operand(1).is(Operand::Kind::Address) &&
         isa<Register>(instruction.operand(1).symbol());
}

bool mayLoadFromObject(const Instruction &instruction) {
  if (!instruction.is(Opcode::Ld) || instruction.mnemonic().space() != StateSpace::Param)
    return instruction.is(Opcode::Ld);
  auto *parameter = dyn_cast_if_present<Variable>(instruction.operand(1).symbol());
  return !parameter || !parameter->dimensions.empty();
}

SmallVector<Instruction *> findOriginsOfAddress(const Instruction &load, const DefUse &defUse) {
  SmallVector<Instruction *> origins;
  forEachSource(*cast<Register>(load.operand(1).symbol()), defUse,
                {Opcode::Mov, Opcode::Selp, Opcode::Add, Opcode::Sub, Opcode::Cvta},
                [&](Instruction &source) {
                  if (source.is(Opcode::Ld))
                    origins.push_back(&source);
                });
  return origins;
}

bool mayReadVtable(const Instruction &load, const DefUse &defUse) {
  return isIndirectLoad(load) &&
         llvm::any_of(findOriginsOfAddress(load, defUse), [&](const Instruction *origin) {
           return load.mnemonic().space() == StateSpace::Generic || mayLoadFromObject(*origin);
         });
}

void findSlotLoads(Function &function, AnalysisManager &analyses,
                   const llvm::DenseSet<Function *> &virtuals,
                   llvm::SetVector<Instruction *> &loads, bool inAnyTable) {
  llvm::SetVector<Register *> pointers;
  llvm::DenseSet<Register *> mayBeVirtual;
  function.forEachInstruction([&](Instruction &instruction) {
    if (instruction.is(Opcode::Call))
      if (auto *callee = CallSite::calleeOf(instruction).plain<Register>())
        pointers.insert(callee);
    if (!instruction.is(Opcode::Setp) || bitWidth(instruction.mnemonic().type()) != 64)
      return;
    for (unsigned side : {1, 2}) {
      auto value = analyses.get<Values>(function).of(instruction.operand(side));
      auto *other = instruction.operand(3 - side).plain<Register>();
      if (!value || !value->plain<Function>() || !other)
        continue;
      pointers.insert(other);
      if (virtuals.contains(&value->plain<Function>()->resolveAlias()))
        mayBeVirtual.insert(other);
    }
  });
  for (Register *pointer : pointers) {
    const auto &defUse = analyses.get<DefUse>(function);
    forEachSource(*pointer, defUse, {Opcode::Mov, Opcode::Selp}, [&](Instruction &source) {
      if (isIndirectLoad(source) &&
          (mayBeVirtual.contains(pointer) || mayReadVtable(source, defUse) ||
           (inAnyTable && !findOriginsOfAddress(source, defUse).empty())))
        loads.insert(&source);
    });
  }
}

bool forEachUse(const Instruction &load, const DefUse &defUse, ArrayRef<Opcode> transparent,
                function_ref<void(Instruction &)> visit) {
  llvm::SmallSetVector<Register *, 4> copies;
  copies.insert(load.operand(0).plain<Register>());
  for (size_t next = 0; next < copies.size(); ++next) {
    if (!copies[next] || defUse.isInSignature(*copies[next]))
      return false;
    for (Instruction *user : defUse.reads(*copies[next]))
      if (llvm::is_contained(transparent, user->opcode()))
        copies.insert(user->operand(0).plain<Register>());
      else
        visit(*user);
  }
  return true;
}

bool choosesVirtualFunction(const Instruction &load, AnalysisManager &analyses,
                            const llvm::DenseSet<Function *> &virtuals) {
  Function &function = load.parent()->parent();
  auto isVirtualFunction = [&](const Operand &operand) {
    auto value = analyses.get<Values>(function).of(operand);
    return value && value->plain<Function>() &&
           virtuals.contains(&value->plain<Function>()->resolveAlias());
  };
  bool chooses = true;
  bool seesAllUses = forEachUse(
      load, analyses.get<DefUse>(function), {Opcode::Mov, Opcode::Selp}, [&](Instruction &user) {
        chooses &= user.is(Opcode::Setp) && llvm::any_of(user.operands(), isVirtualFunction);
      });
  return seesAllUses && chooses;
}

bool isTestedForNull(const CallSite &call, AnalysisManager &analyses) {
  auto *pointer = call.callee.plain<Register>();
  if (!pointer)
    return false;
  const auto &defUse = analyses.get<DefUse>(call.instruction().parent()->parent());
  return llvm::any_of(defUse.reads(*pointer), [](const Instruction *reader) {
    return reader->is(Opcode::Setp) && llvm::is_contained(reader->operands(), Operand::integer(0));
  });
}

void forEachKernelAddress(Module &module, function_ref<void(Symbol &, Operand &)> visit) {
  if (llvm::any_of(module.functions(), [](Function *each) { return isDeviceRuntimeCall(*each); }))
    return;
  for (Symbol *user : module.symbols())
    Module::forEachReference(*user, [&](Operand &operand) {
      if (auto *kernel = dyn_cast<Function>(operand.symbol()); kernel && kernel->isKernel)
        visit(*user, operand);
    });
}

PointerUses findPointerUses(Module &module) {
  AnalysisManager analyses;
  PointerUses uses;
  uses.callsIndirectly = analyses.get<CallGraph>(module).hasIndirectCalls();
  uses.takesAddresses = !analyses.get<CallGraph>(module).addressTaken().empty();
  forEachKernelAddress(module, [&](Symbol &, Operand &) { uses.namesKernels = true; });
  uses.callsOtherUnits =
      llvm::any_of(module.functions(), [](Function *each) { return needsAnotherUnit(*each); });
  for (Function *function : module.definedFunctions()) {
    uses.asksForTypes |= typeQueryOf(*function) || isTypeStop(*function);
    uses.readsVirtualBases =
        std::max(uses.readsVirtualBases, readsVirtualBase(*function, analyses));
    analyses.invalidate(*function, Changed::Everything);
  }
  return uses;
}

} // namespace ptxopt
