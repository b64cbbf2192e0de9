#include "ptxopt/Analysis/Uniformity.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

Uniformity::Uniformity(Function &function, AnalysisManager &analyses)
    : isUniform_(function.registers().size()), isVarying_(function.registers().size()) {
  const auto &defUse = analyses.get<DefUse>(function);
  if (function.isKernel)
    proveUniform(function, analyses.get<ControlFlow>(function), defUse);
  spreadVariation(function, defUse);
}

void Uniformity::proveUniform(const Function &function, const ControlFlow &flow,
                              const DefUse &defUse) {
  auto isUniformSymbol = [&](Symbol *symbol) {
    if (auto *reg = dyn_cast<Register>(symbol))
      return isUniform(*reg);
    auto *variable = dyn_cast<Variable>(symbol);
    return isa<Function>(symbol) || (variable && (variable->space == StateSpace::Global ||
                                                  variable->space == StateSpace::Const));
  };

  // Until a thread first synchronizes, a write that it could see in part would be a data race.
  std::vector<bool> isQuietAfter(function.blockIdLimit());
  for (BasicBlock *block : flow.order()) {
    bool isQuiet = llvm::all_of(flow.predecessors(*block),
                                [&](BasicBlock *before) { return isQuietAfter[before->id()]; });
    for (Instruction &instruction : *block) {
      const Mnemonic &mnemonic = instruction.mnemonic();
      isQuiet &= !mnemonic.has(Effect::Synchronizes) && !mnemonic.has(Effect::Convergent);
      bool isLoad = instruction.is(Opcode::Ld) && isPlainAccess(instruction);
      StateSpace space = mnemonic.space();
      bool isSame = mnemonic.isPure() ||
                    (isLoad && (space == StateSpace::Param || space == StateSpace::Const ||
                                (space == StateSpace::Global && isQuiet) ||
                                (space == StateSpace::Generic && isQuiet)));
      for (const Operand &source : isSame && !instruction.operands().empty()
                                       ? instruction.operands().drop_front()
                                       : MutableArrayRef<Operand>())
        source.forEachLeaf([&](const Operand &leaf) {
          isSame &= !leaf.symbol() || isUniformSymbol(leaf.symbol()) ||
                    (isLoad && llvm::is_contained(function.signature.parameters, leaf.symbol()));
        });
      instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
        if (writes(access))
          isUniform_[reg.id()] = isSame && defUse.definition(reg);
      });
    }
    isQuietAfter[block->id()] = isQuiet;
  }
}

/// Whether the results may vary even where the operands do not.
static bool startsVariation(const Instruction &instruction, const Function &function) {
  if (instruction.is(Opcode::Ld)) {
    StateSpace space = instruction.mnemonic().space();
    if (space == StateSpace::Local || (space == StateSpace::Param && !function.isKernel))
      return true;
  } else if (!instruction.mnemonic().isPure()) {
    return true;
  }
  bool varies = false;
  instruction.forEachSymbol([&](Operand &operand) {
    if (auto *variable = dyn_cast<Variable>(operand.symbol()))
      varies |= variable->space == StateSpace::Local;
    else if (isa<SpecialRegister>(operand.symbol()))
      varies |= !cast<SpecialRegister>(operand.symbol())->info.isSameInWarp;
  });
  return varies;
}

void Uniformity::spreadVariation(Function &function, const DefUse &defUse) {
  std::vector<Instruction *> pending;
  auto taint = [&](Register &reg) {
    if (!isVarying_[reg.id()])
      llvm::append_range(pending, defUse.reads(reg));
    isVarying_[reg.id()] = true;
  };
  for (Register *reg : function.registers())
    if (defUse.isInSignature(*reg))
      taint(*reg);
  function.forEachInstruction([&](Instruction &instruction) {
    if (startsVariation(instruction, function))
      pending.push_back(&instruction);
  });
  while (!pending.empty()) {
    Instruction &instruction = *pending.back();
    pending.pop_back();
    instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
      if (writes(access))
        taint(reg);
    });
  }
}

} // namespace ptxopt
