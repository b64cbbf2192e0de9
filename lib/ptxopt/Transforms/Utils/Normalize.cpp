#include "ptxopt/Transforms/Utils/Normalize.h"

#include "ptxopt/IR/Builder.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"

namespace ptxopt {
namespace {

void foldCalls(Function &function) {
  for (const CallSite &call : CallSite::collect(function)) {
    if (!call.isKnown())
      continue;
    Instruction &folded = Builder(call.instruction()).insert(call.createFolded(function.module()));
    call.instruction().erase();
    for (Instruction *transfer : call.transfers())
      transfer->erase();

    if (Operand *guard = folded.guard()) {
      BasicBlock &before = *folded.parent();
      BasicBlock &taken = before.split(folded.getIterator());
      BasicBlock &after = taken.split(std::next(folded.getIterator()));
      Builder(before, &folded).branchIf(guard->negated(), after, taken);
      folded.dropGuard();
    }
  }
}

void inlineJumpTables(Function &function) {
  for (BasicBlock &block : function)
    if (Instruction *branch = block.terminator(); branch && branch->is(Opcode::Brx))
      if (auto *list = branch->operands().back().plain<TargetList>())
        branch->operands().back() = function.module().composite(Operand::Kind::List, list->targets);
}

/// One that says which bytes of the next load matter would pass to another load if that one moved.
bool isLastingPragma(const Instruction &statement) {
  return statement.marker() == Marker::Pragma &&
         llvm::none_of(statement.operands(), [](const Operand &text) {
           return text.is(Operand::Kind::Word) && text.text().contains("used_bytes_mask");
         });
}

/// Moves all declarations to the top, under names that do not collide.
class ScopeFlattener {
public:
  explicit ScopeFlattener(Function &function) : function_(function), module_(function.module()) {}

  void run() {
    std::vector<Variable *> outer = std::exchange(function_.locals, {}), inner;
    removeMarkers(outer, inner);
    findUses();

    for (ArrayRef<Variable *> own : {function_.signature.results, function_.signature.parameters})
      for (Variable *variable : own)
        if (hidesSymbol(*variable))
          rename(*variable);
    for (Variable *variable : outer)
      declare(*variable, hidesSymbol(*variable));
    for (Variable *variable : inner)
      declare(*variable, true);
  }

private:
  void removeMarkers(std::vector<Variable *> &outer, std::vector<Variable *> &inner) {
    unsigned depth = 0;
    for (BasicBlock &block : function_) {
      if ((depth || module_.lookUp(block.name())) && !block.isUsedByDebugInfo())
        block.setName({});
      for (Instruction &statement : llvm::make_early_inc_range(block)) {
        depth += statement.marker() == Marker::ScopeBegin;
        depth -= statement.marker() == Marker::ScopeEnd;
        if (statement.marker() == Marker::Declare)
          if (auto *variable = statement.operand(0).plain<Variable>())
            (depth ? inner : outer).push_back(variable);
        if (statement.isMarker() && !isLastingPragma(statement))
          statement.erase();
      }
    }
  }

  void findUses() {
    llvm::DenseSet<Symbol *> seen;
    auto note = [&](Operand &operand) {
      Symbol *symbol = operand.symbol();
      if (auto *variable = dyn_cast<Variable>(symbol); variable && seen.insert(variable).second)
        members_[variable->range ? variable->range : variable].push_back(variable);
    };
    function_.forEachInstruction([&](Instruction &instruction) {
      if (!instruction.is(Opcode::Call) || !CallSite(instruction).isKnown())
        return instruction.forEachSymbol(note);
      // The variables that only give a folded call its shape need no declaration.
      CallSite call(instruction);
      for (CallValue &argument : call.arguments)
        for (CallValue::Piece &piece : argument.pieces)
          if (piece.value.symbol())
            note(piece.value);
    });
    for (Register *reg : function_.registers())
      members_[&reg->declaration()].push_back(reg);
  }

  bool hidesSymbol(const Variable &variable) const {
    return variable.isRange() ? module_.hasNumberedSymbol(variable.name())
                              : module_.lookUp(variable.name()) != nullptr;
  }

  void rename(Variable &variable) {
    size_t oldLength = variable.name().size();
    StringRef name = module_.uniqueLocalName();
    for (Symbol *member : members_.lookup(&variable))
      member->setName(module_.save(name + member->name().drop_front(oldLength)));
    variable.setName(name);
  }

  void declare(Variable &variable, bool mayCollide) {
    bool isRegisterOrParam =
        variable.space == StateSpace::Reg || variable.space == StateSpace::Param;
    if (isRegisterOrParam && !variable.isUsedByDebugInfo() && !isUsed(variable))
      return;
    // The linker knows an `.extern` variable by its name.
    if (mayCollide && variable.linkage == Linkage::Internal)
      rename(variable);
    else if (variable.linkage != Linkage::Internal && !linked_.insert(variable.name()).second)
      return;
    function_.locals.push_back(&variable);
  }

  bool isUsed(Variable &variable) {
    if (!variable.reg)
      return members_.contains(&variable);
    if (usedRegisters_.empty()) {
      usedRegisters_.resize(function_.registers().size());
      function_.forEachInstruction([&](Instruction &instruction) {
        instruction.forEachRegister(
            [&](Operand &, Register &reg, Access) { usedRegisters_[reg.id()] = true; });
      });
    }
    return usedRegisters_[variable.reg->id()];
  }

  Function &function_;
  Module &module_;
  /// The symbols that bear each declaration's name.
  llvm::DenseMap<Variable *, SmallVector<Symbol *, 1>> members_;
  std::vector<bool> usedRegisters_;
  llvm::DenseSet<StringRef> linked_;
};

void closeOpenEnds(Function &function) {
  for (BasicBlock &block : function)
    if (!block.terminator() && !block.fallthrough())
      Builder(block).create(Mnemonic::get(Opcode::Ret), {});
}

class NormalizePass final : public Pass {
  Expected<Changed> run(Module &module, PassContext &) override {
    bool changed = false;
    for (Function *function : module.definedFunctions())
      changed |= normalize(*function);
    return changedIf(changed);
  }
};

} // namespace

bool normalize(Function &function) {
  if (function.isNormalized || !function.isDefined())
    return false;
  foldCalls(function);
  inlineJumpTables(function);
  ScopeFlattener(function).run();
  closeOpenEnds(function);
  function.isNormalized = true;
  return true;
}

Changed normalize(Function &function, AnalysisManager &analyses) {
  Changed changed = changedIf(normalize(function));
  analyses.invalidate(function, changed);
  return changed;
}

std::unique_ptr<Pass> createNormalizePass(PassOptions &) {
  return std::make_unique<NormalizePass>();
}

} // namespace ptxopt
