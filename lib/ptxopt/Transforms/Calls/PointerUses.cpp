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

/// A vtable pointer is loaded from an object, perhaps by the caller.
static bool mayReadVtable(const Instruction &load, const DefUse &defUse) {
  bool isGeneric = load.mnemonic().space() == StateSpace::Generic, found = false;
  forEachSource(*cast<Register>(load.operand(1).symbol()), defUse,
                {Opcode::Mov, Opcode::Selp, Opcode::Add, Opcode::Sub, Opcode::Cvta},
                [&](Instruction &source) {
                  found |= source.is(Opcode::Ld) && bitWidth(source.mnemonic().type()) == 64 &&
                           (isGeneric || source.mnemonic().space() != StateSpace::Param);
                });
  return found;
}

void findSlotLoads(Function &function, AnalysisManager &analyses,
                   llvm::SetVector<Instruction *> &loads) {
  llvm::SetVector<Register *> pointers;
  function.forEachInstruction([&](Instruction &instruction) {
    if (instruction.is(Opcode::Call))
      if (auto *callee = CallSite::calleeOf(instruction).plain<Register>())
        pointers.insert(callee);
    if (!instruction.is(Opcode::Setp) || bitWidth(instruction.mnemonic().type()) != 64)
      return;
    for (unsigned side : {1, 2}) {
      auto value = analyses.get<Values>(function).of(instruction.operand(side));
      auto *other = instruction.operand(3 - side).plain<Register>();
      if (value && value->plain<Function>() && other)
        pointers.insert(other);
    }
  });
  for (Register *pointer : pointers) {
    const auto &defUse = analyses.get<DefUse>(function);
    forEachSource(*pointer, defUse, {Opcode::Mov, Opcode::Selp}, [&](Instruction &source) {
      if (isIndirectLoad(source) && mayReadVtable(source, defUse))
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
    for (Instruction *load : findOffsetLoads(*function, analyses)) {
      const auto &values = analyses.get<Values>(*function);
      auto address = values.of(load->operand(1));
      Instruction *pointer = address && address->base ? values.origin(address->base) : nullptr;
      uses.readsVirtualBases |= pointer && pointer->is(Opcode::Ld) &&
                                pointer->mnemonic().space() != StateSpace::Param &&
                                isAddedToPointer(*load, analyses.get<DefUse>(*function));
    }
    analyses.invalidate(*function, Changed::Everything);
  }
  return uses;
}

} // namespace ptxopt
