#include "ptxopt/Transforms/Calls/PointerUses.h"

#include "ptxopt/Analysis/CallGraph.h"
#include "ptxopt/Analysis/Values.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

/// A load, through a register, from memory that a vtable could be in.
static bool isIndirectLoad(const Instruction &instruction) {
  StateSpace space = instruction.mnemonic().space();
  return instruction.is(Opcode::Ld) &&
         (space == StateSpace::Generic || space == StateSpace::Global) &&
         instruction.operand(1).is(Operand::Kind::Address) &&
         isa<Register>(instruction.operand(1).symbol());
}

/// Whether it loads from anywhere but a scalar parameter. A kernel may take an object by value.
static bool mayLoadFromObject(const Instruction &instruction) {
  if (!instruction.is(Opcode::Ld) || instruction.mnemonic().space() != StateSpace::Param)
    return instruction.is(Opcode::Ld);
  auto *parameter = dyn_cast_if_present<Variable>(instruction.operand(1).symbol());
  return !parameter || !parameter->dimensions.empty();
}

bool mayReadVtable(const Instruction &load, const DefUse &defUse) {
  if (!isIndirectLoad(load))
    return false;
  bool isGeneric = load.mnemonic().space() == StateSpace::Generic, found = false;
  forEachSource(*cast<Register>(load.operand(1).symbol()), defUse,
                {Opcode::Mov, Opcode::Selp, Opcode::Add, Opcode::Sub, Opcode::Cvta},
                [&](Instruction &source) {
                  found |= isGeneric ? source.is(Opcode::Ld) : mayLoadFromObject(source);
                });
  return found;
}

void findSlotLoads(Function &function, AnalysisManager &analyses,
                   const llvm::DenseSet<Function *> &virtuals,
                   llvm::SetVector<Instruction *> &loads) {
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
          (mayBeVirtual.contains(pointer) || mayReadVtable(source, defUse)))
        loads.insert(&source);
    });
  }
}

std::vector<Instruction *> findOffsetLoads(Function &function, AnalysisManager &analyses) {
  // The offset to the top of the object and the type information come between.
  constexpr int64_t nearest = -24;
  std::vector<Instruction *> loads;
  function.forEachInstruction([&](Instruction &instruction) {
    if (!isIndirectLoad(instruction))
      return;
    auto address = analyses.get<Values>(function).of(instruction.operand(1));
    int64_t offset = address ? address->offset : instruction.operand(1).offset();
    if (offset <= nearest && offset % 8 == 0 &&
        mayReadVtable(instruction, analyses.get<DefUse>(function)))
      loads.push_back(&instruction);
  });
  return loads;
}

/// The load that gave the pointer through which `load` reads, or null.
static Instruction *pointerLoadOf(const Instruction &load, const Values &values) {
  auto address = values.of(load.operand(1));
  Instruction *pointer = address && address->base ? values.origin(address->base) : nullptr;
  return pointer && mayLoadFromObject(*pointer) ? pointer : nullptr;
}

/// Visits the instructions that read the result of `load`, or a copy of it. Returns false if the
/// result may have other uses.
static bool forEachUse(const Instruction &load, const DefUse &defUse,
                       function_ref<void(Instruction &)> visit) {
  llvm::SmallSetVector<Register *, 4> copies;
  copies.insert(load.operand(0).plain<Register>());
  for (size_t next = 0; next < copies.size(); ++next) {
    if (!copies[next] || defUse.isInSignature(*copies[next]))
      return false;
    for (Instruction *user : defUse.reads(*copies[next]))
      if (user->is(Opcode::Mov) || user->is(Opcode::Selp))
        copies.insert(user->operand(0).plain<Register>());
      else
        visit(*user);
  }
  return true;
}

bool findsVirtualBase(const Instruction &load, AnalysisManager &analyses) {
  Function &function = load.parent()->parent();
  const auto &values = analyses.get<Values>(function);
  Instruction *vtableLoad = pointerLoadOf(load, values);
  auto object = vtableLoad ? values.of(vtableLoad->operand(1)) : std::nullopt;
  bool found = false;
  if (object && object->base)
    forEachUse(load, analyses.get<DefUse>(function), [&](Instruction &user) {
      found |= user.is(Opcode::Add) &&
               llvm::any_of(user.operands().drop_front(), [&](const Operand &term) {
                 auto value = values.of(term);
                 return value && value->base == object->base;
               });
    });
  return found;
}

SmallVector<Instruction *> findVirtualBasesOf(const Instruction &slotLoad,
                                              AnalysisManager &analyses) {
  Function &function = slotLoad.parent()->parent();
  SmallVector<Instruction *> loads;
  Instruction *vtableLoad = pointerLoadOf(slotLoad, analyses.get<Values>(function));
  if (vtableLoad && isIndirectLoad(*vtableLoad))
    forEachSource(*cast<Register>(vtableLoad->operand(1).symbol()), analyses.get<DefUse>(function),
                  {Opcode::Mov, Opcode::Add, Opcode::Cvta}, [&](Instruction &source) {
                    if (isIndirectLoad(source) && findsVirtualBase(source, analyses))
                      loads.push_back(&source);
                  });
  return loads;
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
  bool seesAllUses = forEachUse(load, analyses.get<DefUse>(function), [&](Instruction &user) {
    chooses &= user.is(Opcode::Setp) && llvm::any_of(user.operands(), isVirtualFunction);
  });
  return seesAllUses && chooses;
}

/// The offset of a virtual base is added to a pointer, as little other data is.
static bool isAddedToPointer(const Instruction &load, const DefUse &defUse) {
  bool found = false;
  load.operand(0).forEachLeaf([&](const Operand &result) {
    if (auto *reg = result.plain<Register>())
      found |= llvm::any_of(defUse.reads(*reg), [](const Instruction *user) {
        return user->is(Opcode::Add) && isInteger(user->mnemonic().type()) &&
               bitWidth(user->mnemonic().type()) == 64;
      });
  });
  return found;
}

PointerUses findPointerUses(Module &module) {
  AnalysisManager analyses;
  PointerUses uses;
  uses.callsIndirectly = analyses.get<CallGraph>(module).hasIndirectCalls();
  uses.takesAddresses = !analyses.get<CallGraph>(module).addressTaken().empty();
  for (Function *function : module.definedFunctions()) {
    for (Instruction *load : findOffsetLoads(*function, analyses))
      uses.readsVirtualBases |= pointerLoadOf(*load, analyses.get<Values>(*function)) &&
                                isAddedToPointer(*load, analyses.get<DefUse>(*function));
    analyses.invalidate(*function, Changed::Everything);
  }
  return uses;
}

} // namespace ptxopt
