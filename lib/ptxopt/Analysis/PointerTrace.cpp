#include "ptxopt/Analysis/PointerTrace.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/IR/CallSite.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/AnalysisManager.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

int64_t PointerUse::extent() const {
  int64_t end = reach;
  for (Bytes bytes = touched(); end && !bytes[end - 1];)
    --end;
  return end;
}

void PointerUse::add(const PointerUse &other, std::optional<int64_t> offset) {
  isCaptured |= other.isCaptured;
  if (other.touched().none())
    return;
  isIndexed |= other.isIndexed || !offset || *offset < 0 || *offset > reach - other.extent();
  for (auto bytes : {&PointerUse::read, &PointerUse::written})
    if (!isIndexed)
      this->*bytes |= other.*bytes << *offset;
    else if ((this->*bytes | other.*bytes).any())
      (this->*bytes).set();
}

namespace {

/// The instructions that name each of a function's own variables.
class VariableMentions {
public:
  VariableMentions(Function &function, AnalysisManager &) {
    function.forEachInstruction([&](Instruction &instruction) {
      instruction.forEachSymbol([&](Operand &operand) {
        if (auto *variable = dyn_cast<Variable>(operand.symbol()); variable && variable->isLocal)
          mentions_[variable].insert(&instruction);
      });
    });
  }

  ArrayRef<Instruction *> of(const Variable &variable) {
    return mentions_[&variable].getArrayRef();
  }

private:
  llvm::DenseMap<const Variable *, llvm::SmallSetVector<Instruction *, 2>> mentions_;
};

class Tracer {
public:
  Tracer(Function &function, AnalysisManager &analyses)
      : defUse_(analyses.get<DefUse>(function)), values_(analyses.get<Values>(function)),
        width_(function.module().pointerWidth()) {}

  PointerTrace run(Variable &root, ArrayRef<Instruction *> mentions) {
    if (root.space == StateSpace::Local) {
      origins_.insert(&root);
      trace_.mayPoint.insert(&root);
      users_.insert(mentions.begin(), mentions.end());
    } else {
      for (Instruction *mention : mentions)
        startFromParameter(root, *mention);
      if (trace_.use.isCaptured)
        return {trace_.use, {}, {}, {}, {}};
    }
    for (size_t next = 0; next != users_.size(); ++next)
      if (Register *result = derivedBy(*users_[next]))
        reach(*result);
    findMustPoint();
    for (Instruction *user : users_)
      classify(*user);
    return std::move(trace_);
  }

private:
  void startFromParameter(const Variable &parameter, Instruction &load) {
    auto *pointer = load.is(Opcode::Ld) && isPlainAccess(load) && !addressOf(load).offset() &&
                            8 * parameter.size().value_or(0) == width_ &&
                            bitWidth(load.mnemonic().type()) == width_
                        ? load.operand(0).plain<Register>()
                        : nullptr;
    if (!pointer || !defUse_.definition(*pointer)) {
      trace_.use.isCaptured = true;
      return;
    }
    origins_.insert(pointer);
    reach(*pointer);
  }

  void reach(Register &reg) {
    trace_.use.isCaptured |= defUse_.isInSignature(reg);
    if (trace_.mayPoint.insert(&reg).second)
      users_.insert(defUse_.reads(reg).begin(), defUse_.reads(reg).end());
  }

  bool mayPoint(const Operand &operand) const {
    bool found = false;
    operand.forEachLeaf(
        [&](const Operand &leaf) { found |= trace_.mayPoint.contains(leaf.symbol()); });
    return found;
  }

  /// The result, if the instruction computes one address from another.
  Register *derivedBy(const Instruction &instruction) const {
    using enum Opcode;
    const Mnemonic &mnemonic = instruction.mnemonic();
    if (!llvm::is_contained({Mov, Cvta, Selp, Add, Or}, instruction.opcode()) ||
        !mnemonic.isPure() || bitWidth(mnemonic.type()) != width_ || !isInteger(mnemonic.type()) ||
        llvm::any_of(instruction.operands(), std::mem_fn(&Operand::isComposite)))
      return nullptr;
    return instruction.operand(0).plain<Register>();
  }

  std::optional<int64_t> offsetOf(const Operand &pointer) const {
    std::optional<SymbolicValue> value = values_.of(pointer);
    return value && origins_.contains(value->base) ? std::optional(value->offset) : std::nullopt;
  }

  void classify(Instruction &user) {
    if (derivedBy(user))
      return;
    if (user.is(Opcode::Call))
      return classifyCall(user);
    if (isPlainAccess(user)) {
      trace_.use.isCaptured |= user.is(Opcode::St) && mayPoint(user.operand(1));
      if (mayPoint(addressOf(user)))
        classifyAccess(user);
      return;
    }
    trace_.use.isCaptured |= !user.is(Opcode::Setp) || !user.mnemonic().isDescribed() ||
                             !comparesAlikeAnywhere(user.operands().slice(1, 2));
  }

  /// A comparison within the object, or with null, comes out the same wherever the object lies.
  bool comparesAlikeAnywhere(ArrayRef<Operand> sides) const {
    return llvm::any_of(sides,
                        [&](const Operand &side) { return values_.of(side) == SymbolicValue(); }) ||
           llvm::all_of(sides, [&](const Operand &side) {
             return trace_.mustPoint.contains(side.symbol());
           });
  }

  void classifyAccess(Instruction &access) {
    PointerUse use;
    unsigned size = byteSize(access.mnemonic().type()) * access.mnemonic().vectorWidth();
    (access.is(Opcode::Ld) ? use.read : use.written) = ~(~PointerUse::Bytes() << size);
    // In an aligned copy of the object, this access must still be aligned.
    std::optional<int64_t> offset = offsetOf(addressOf(access));
    trace_.use.add(use, offset && *offset % size == 0 ? offset : std::nullopt);
    trace_.accesses.push_back(&access);
  }

  void classifyCall(Instruction &instruction) {
    CallSite call(instruction);
    trace_.use.isCaptured |= mayPoint(call.callee) || !call.isKnown();
    for (auto [index, argument] : llvm::enumerate(call.arguments))
      for (const CallValue::Piece &piece : argument.pieces) {
        if (!mayPoint(piece.value))
          continue;
        if (argument.pieces.size() == 1 && !piece.offset && bitWidth(piece.type) == width_)
          trace_.loans.push_back({&instruction, unsigned(index), offsetOf(piece.value)});
        else
          trace_.use.isCaptured = true;
      }
  }

  /// An address that is computed from an object's lies in that object.
  void findMustPoint() {
    trace_.mustPoint = trace_.mayPoint;
    auto mustPoint = [&](const Operand &source) {
      return trace_.mustPoint.contains(source.symbol());
    };
    auto keepsPointing = [&](const Instruction *write) {
      if (!derivedBy(*write))
        return false;
      ArrayRef<Operand> sources = write->operands().drop_front().take_front(2);
      return write->is(Opcode::Selp) ? llvm::all_of(sources, mustPoint)
                                     : llvm::any_of(sources, mustPoint);
    };
    SmallVector<Instruction *> pending(users_.getArrayRef());
    while (!pending.empty()) {
      Register *result = derivedBy(*pending.pop_back_val());
      if (result && trace_.mustPoint.contains(result) &&
          !llvm::all_of(defUse_.writes(*result), keepsPointing)) {
        trace_.mustPoint.erase(result);
        llvm::append_range(pending, defUse_.reads(*result));
      }
    }
  }

  const DefUse &defUse_;
  const Values &values_;
  unsigned width_;
  /// What offsets are counted from.
  llvm::SmallDenseSet<const Symbol *> origins_;
  llvm::SetVector<Instruction *> users_;
  PointerTrace trace_;
};

} // namespace

PointerTrace tracePointer(Function &function, Variable &root, AnalysisManager &analyses) {
  return Tracer(function, analyses).run(root, analyses.get<VariableMentions>(function).of(root));
}

} // namespace ptxopt
