#include "ptxopt/Analysis/PointerSources.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {
namespace {

/// How a function uses its parameters and results.
class ParameterAccesses {
public:
  ParameterAccesses(Function &function, AnalysisManager &) {
    function.forEachInstruction([&](Instruction &instruction) {
      instruction.forEachSymbol([&](Operand &operand) {
        auto *variable = dyn_cast<Variable>(operand.symbol());
        if (!variable || variable->space != StateSpace::Param)
          return;
        Accesses &accesses = accesses_[variable];
        if (!isPlainAccess(instruction) || &operand != &addressOf(instruction))
          accesses.hasOtherUse = true;
        else if (instruction.is(Opcode::St))
          accesses.stores.push_back(&instruction);
      });
    });
  }

  struct Accesses {
    SmallVector<Instruction *, 1> stores;
    /// Whether anything but a plain load or store names the variable.
    bool hasOtherUse = false;
  };
  Accesses of(const Variable &variable) const { return accesses_.lookup(&variable); }

private:
  llvm::DenseMap<const Variable *, Accesses> accesses_;
};

class Tracer {
public:
  Tracer(const CallGraph &graph, bool isClosedWorld, AnalysisManager &analyses)
      : graph_(graph), isClosedWorld_(isClosedWorld), analyses_(analyses) {}

  PointerSources run(Function &function, const Operand &pointer) {
    follow(function, pointer);
    while (!pending_.empty()) {
      auto [owner, reg] = pending_.pop_back_val();
      const auto &defUse = analyses_.get<DefUse>(*owner);
      sources_.isComplete &= !defUse.isInSignature(*reg) && !defUse.writes(*reg).empty();
      for (Instruction *write : afford(defUse.writes(*reg)))
        sources_.isComplete &= followWrite(*owner, *write, *reg);
    }
    sources_.isComplete &= !isCutShort_;
    return std::move(sources_);
  }

private:
  /// As many of the steps as the budget has room for.
  template <class T> ArrayRef<T> afford(ArrayRef<T> steps) {
    isCutShort_ |= steps.size() > budget_;
    steps = steps.take_front(budget_);
    budget_ -= steps.size();
    return steps;
  }

  void follow(Function &owner, const Operand &operand) {
    std::optional<SymbolicValue> value = analyses_.get<Values>(owner).of(operand);
    Register *reg = value ? value->plain<Register>() : operand.plain<Register>();
    if (reg) {
      if (seen_.insert(reg).second)
        pending_.emplace_back(&owner, reg);
    } else if (Function *function = value ? value->plain<Function>() : nullptr) {
      sources_.functions.insert(&function->resolveAlias());
      sources_.isComplete &= !function->aliasee;
    } else if (value != SymbolicValue()) {
      sources_.isComplete = false;
    }
  }

  /// These return whether they found everything that the register can get.
  bool followWrite(Function &owner, Instruction &write, Register &reg) {
    if (write.is(Opcode::Call))
      return followResult(owner, write, reg);
    if (write.is(Opcode::Ld) && isPlainAccess(write))
      return followLoad(owner, write, reg);
    if ((!write.is(Opcode::Mov) && !write.is(Opcode::Selp)) || !write.mnemonic().isDescribed() ||
        !write.operand(0).plain<Register>())
      return false;
    for (const Operand &source : write.operands().drop_front().take_front(2))
      follow(owner, source);
    return true;
  }

  bool followLoad(Function &owner, Instruction &load, Register &reg) {
    const Operand &address = addressOf(load);
    unsigned size = byteSize(load.mnemonic().type());
    ArrayRef<Operand> data = dataOf(load);
    int64_t offset = address.offset() + size * (llvm::find(data, Operand(&reg)) - data.begin());

    ArrayRef<Variable *> parameters = owner.signature.parameters;
    if (const auto *parameter = llvm::find(parameters, address.symbol());
        parameter != parameters.end())
      return followArgument(owner, parameter - parameters.begin(), offset, size);
    suggestTable(owner, address);
    return false;
  }

  bool followArgument(Function &callee, size_t index, int64_t offset, unsigned size) {
    auto accesses =
        analyses_.get<ParameterAccesses>(callee).of(*callee.signature.parameters[index]);
    if (callee.isKernel || accesses.hasOtherUse || !accesses.stores.empty())
      return false;
    bool isComplete = !graph_.isAddressTaken(callee) &&
                      (isClosedWorld_ || callee.linkage == Linkage::Internal) &&
                      !graph_.callsTo(callee).empty();
    for (const CallSite *call : afford(graph_.callsTo(callee))) {
      const CallValue::Piece *piece =
          index < call->arguments.size() ? call->arguments[index].pieceAt(offset, size) : nullptr;
      isComplete &= piece && (isClosedWorld_ || !call->directCallee()->aliasee);
      if (piece)
        follow(call->instruction().parent()->parent(), piece->value);
    }
    return isComplete;
  }

  bool followResult(Function &owner, Instruction &instruction, Register &reg) {
    CallSite call(instruction);
    Function *callee = call.directCallee();
    if (!callee || !callee->isDefined() || call.results.size() != 1 ||
        callee->signature.results.size() != 1 || callee == &owner ||
        (callee->linkage == Linkage::Weak && !isClosedWorld_))
      return false;
    Variable &result = *callee->signature.results[0];
    const CallValue::Piece *piece = call.results[0].pieceAt(0, byteSize(reg.type()));
    auto accesses = analyses_.get<ParameterAccesses>(*callee).of(result);
    if (!piece || piece->value != Operand(&reg) || result.size() != byteSize(reg.type()) ||
        result.reg || accesses.hasOtherUse)
      return false;
    bool isComplete = true;
    for (Instruction *store : afford(ArrayRef(accesses.stores))) {
      isComplete &= byteSize(store->mnemonic().type()) == result.size();
      follow(*callee, dataOf(*store)[0]);
    }
    return isComplete;
  }

  /// Adds the functions in the initializer of a variable that `address` is computed from.
  void suggestTable(Function &owner, const Operand &address, unsigned depth = 3) {
    std::optional<SymbolicValue> value = analyses_.get<Values>(owner).of(address);
    if (!value || value->isNumber())
      return;
    if (auto *table = dyn_cast<Variable>(value->base))
      return forEachFunctionAddress(
          *table, [&](Operand &, Function &function) { sources_.functions.insert(&function); });
    auto *reg = dyn_cast<Register>(value->base);
    Instruction *sum = reg ? analyses_.get<DefUse>(owner).definition(*reg) : nullptr;
    if (depth && sum && (sum->is(Opcode::Add) || sum->is(Opcode::Mad)))
      for (const Operand &term : sum->operands().drop_front())
        suggestTable(owner, term, depth - 1);
  }

  const CallGraph &graph_;
  bool isClosedWorld_;
  AnalysisManager &analyses_;
  PointerSources sources_;
  /// A bound on the work for each call keeps the cost of a module linear.
  size_t budget_ = 1024;
  bool isCutShort_ = false;
  SmallVector<std::pair<Function *, Register *>> pending_;
  llvm::DenseSet<Register *> seen_;
};

} // namespace

PointerSources findPointerSources(Function &function, const Operand &pointer, bool isClosedWorld,
                                  AnalysisManager &analyses) {
  const auto &graph = analyses.get<CallGraph>(function.module());
  return Tracer(graph, isClosedWorld, analyses).run(function, pointer);
}

} // namespace ptxopt
