// fold-booleans: keeps a `bool` in a predicate, where a call made it pass through integers.
//
//   selp %r, 1, 0, %p;  cvt.u16.u32 %s, %r;          =>    @%p bra found;
//   setp.ne.s16 %q, %s, 0;  @%q bra found;
//
// A phi of zeros and ones becomes one of predicates, and a flag that a branch has just tested is a
// number on each way from there. ptxas does little of this.

#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"

#include "llvm/ADT/DenseSet.h"

#include <map>

namespace ptxopt {
namespace {

/// One of two numbers, by a predicate. With no predicate, both are the same.
struct Choice {
  Register *predicate;
  int64_t ifTrue, ifFalse;

  static Choice of(int64_t number) { return {nullptr, number, number}; }
  int64_t given(bool holds) const { return holds ? ifTrue : ifFalse; }
  bool isBoolean() const { return uint64_t(ifTrue | ifFalse) <= 1; }
  auto operator<=>(const Choice &) const = default;
};

class BooleanFolder {
public:
  BooleanFolder(Function &function, PassContext &context)
      : function_(function), flow_(context.get<ControlFlow>(function)),
        defUse_(context.get<DefUse>(function)), values_(context.get<Values>(function)) {}

  bool run() {
    // All phis are found first, while the analyses hold.
    for (Register *reg : function_.registers())
      if (isScalar(*reg) && isPhi(*reg, defUse_, flow_) && defUse_.isOnlyOverwritten(*reg) &&
          defUse_.writes(*reg).size() == flow_.predecessors(*readOf(*reg).parent()).size())
        phis_.insert(reg);

    for (BasicBlock *block : flow_.order()) {
      choices_ = decided_.lookup(block);
      predicatePhis_.clear();
      for (Instruction &instruction : *block)
        visit(instruction);
      for (Instruction &instruction : *block)
        if (Register *phi = phiAt(instruction, 0))
          noteIncoming(instruction, *phi);
      noteDecided(*block);
    }
    for (Instruction *old : replaced_)
      old->erase();
    return !replaced_.empty();
  }

private:
  using Choices = llvm::DenseMap<const Register *, Choice>;
  /// What each predecessor brings to a phi.
  using Ways = std::vector<std::pair<BasicBlock *, Choice>>;

  Instruction &readOf(const Register &phi) const { return *defUse_.reads(phi).front(); }

  Register *phiAt(const Instruction &copy, unsigned index) const {
    auto *reg = copy.is(Opcode::Mov) ? copy.operand(index).plain<Register>() : nullptr;
    return phis_.contains(reg) ? reg : nullptr;
  }

  std::optional<Choice> choiceOf(const Operand &operand) const {
    if (std::optional<int64_t> number = values_.numberIn(operand))
      return Choice::of(*number);
    auto *reg = (operand.has(Operand::Not) ? operand.negated() : operand).plain<Register>();
    std::optional<Choice> choice;
    if (auto known = choices_.find(reg); known != choices_.end())
      choice = known->second;
    else if (reg && reg->type() == Type::Pred && defUse_.definition(*reg))
      choice = {reg, 1, 0};
    if (choice && operand.has(Operand::Not))
      choice = {choice->predicate, !choice->ifTrue, !choice->ifFalse};
    return choice;
  }

  void visit(Instruction &instruction) {
    using enum Opcode;
    if (!llvm::is_contained({Mov, Cvt, Selp, Setp, And, Or, Xor, Not}, instruction.opcode()))
      return;
    auto *result = instruction.operand(0).plain<Register>();
    if (!result || defUse_.definition(*result) != &instruction || !isScalar(*result))
      return;
    if (Register *phi = phiAt(instruction, 1))
      return visitPhi(*phi, *result);

    Register *predicate = nullptr;
    bool isIndirect = false;
    for (const Operand &source : instruction.operands().drop_front()) {
      std::optional<Choice> choice = choiceOf(source);
      if (!choice || (choice->predicate && predicate && predicate != choice->predicate))
        return;
      predicate = choice->predicate ? choice->predicate : predicate;
      isIndirect |= !values_.numberIn(source) && choice->predicate != source.symbol();
    }
    auto given = [&](bool holds) {
      return evaluate(instruction, [&](const Operand &source) {
        return std::optional(SymbolicValue{nullptr, choiceOf(source)->given(holds)});
      });
    };
    std::optional<SymbolicValue> ifTrue = given(true), ifFalse = given(false);
    if (!ifTrue || !ifFalse)
      return;
    Choice choice{ifTrue == ifFalse ? nullptr : predicate, ifTrue->offset, ifFalse->offset};
    choices_[result] = choice;
    if (isIndirect)
      replace(instruction, choice);
  }

  /// What is left of the choice on the way from one block to the next.
  Choice onEdge(const Choice &choice, const BasicBlock &from, const BasicBlock &to) const {
    const Instruction *branch = from.terminator();
    std::optional<Choice> isTaken =
        branch && branch->is(Opcode::Bra) && branch->guard() && flow_.successors(from).size() == 2
            ? choiceOf(*branch->guard())
            : std::nullopt;
    if (!choice.predicate || !isTaken || isTaken->predicate != choice.predicate)
      return choice;
    return Choice::of(choice.given(bool(isTaken->ifTrue) == (&to != from.fallthrough())));
  }

  void noteIncoming(Instruction &copy, Register &phi) {
    std::optional<Choice> own = choiceOf(copy.operand(1));
    if (!own)
      return;
    Choice choice = incoming_[&copy] = onEdge(*own, *copy.parent(), *readOf(phi).parent());
    if (choice.predicate || values_.numberIn(copy.operand(1)))
      return;
    Builder builder(copy);
    Register *number = function_.createRegisterLike(phi);
    emit(builder, *number, choice);
    builder.move(phi, number);
    replaced_.push_back(&copy);
  }

  void noteDecided(const BasicBlock &block) {
    if (flow_.successors(block).size() != 2)
      return;
    for (BasicBlock *next : flow_.successors(block))
      if (flow_.predecessors(*next).size() == 1)
        for (auto [reg, choice] : choices_)
          if (Choice left = onEdge(choice, block, *next); choice.predicate && !left.predicate)
            decided_[next][reg] = left;
  }

  void visitPhi(const Register &phi, Register &result) {
    Ways ways;
    for (Instruction *copy : defUse_.writes(phi)) {
      if (auto known = incoming_.find(copy); known != incoming_.end())
        ways.emplace_back(copy->parent(), known->second);
      else if (std::optional<int64_t> number = values_.numberIn(copy->operand(1)))
        ways.emplace_back(copy->parent(), Choice::of(*number));
      else if (values_.of(copy->operand(1)) != SymbolicValue{&result})
        return;
    }
    if (ways.empty())
      return;
    Instruction &read = readOf(phi);
    Choice choice = ways.front().second;
    if (choice.predicate || !llvm::all_equal(llvm::make_second_range(ways))) {
      // A loop would hold one of the few predicate registers all the time.
      auto isForwardBoolean = [&](const auto &way) {
        return way.second.isBoolean() &&
               flow_.position(*way.first) < flow_.position(*read.parent());
      };
      if (phi.type() == Type::Pred || ways.size() != defUse_.writes(phi).size() ||
          !llvm::all_of(ways, isForwardBoolean))
        return;
      choice = {&joinAsPredicate(ways, read), 1, 0};
    }
    choices_[&result] = choice;
    replace(read, choice);
  }

  Register &joinAsPredicate(const Ways &ways, Instruction &read) {
    Register *&joined = predicatePhis_[ways];
    if (joined)
      return *joined;
    Register &phi = *function_.createRegister(Type::Pred);
    for (auto [block, choice] : ways) {
      Builder builder = Builder::beforeTerminator(*block);
      Register *own = function_.createRegister(Type::Pred);
      emit(builder, *own, choice);
      builder.move(phi, own);
    }
    return *(joined = Builder(read).compute(Opcode::Mov, Type::Pred, Operand(&phi)));
  }

  void replace(Instruction &instruction, const Choice &choice) {
    Builder builder(instruction);
    emit(builder, *instruction.operand(0).plain<Register>(), choice);
    replaced_.push_back(&instruction);
  }

  static void emit(Builder &builder, Register &result, const Choice &choice) {
    Operand ifTrue = Operand::integer(choice.ifTrue), ifFalse = Operand::integer(choice.ifFalse);
    if (!choice.predicate)
      builder.move(result, ifTrue);
    else if (result.type() == Type::Pred)
      builder.create(Mnemonic::get(choice.ifTrue ? "mov.pred" : "not.pred"),
                     {&result, choice.predicate});
    else
      builder.create(
          Mnemonic::get(Opcode::Selp, {}, StateSpace::Generic, bitsType(bitWidth(result.type()))),
          {&result, ifTrue, ifFalse, choice.predicate});
  }

  Function &function_;
  const ControlFlow &flow_;
  const DefUse &defUse_;
  const Values &values_;
  /// Those into which every way copies.
  llvm::DenseSet<const Register *> phis_;
  llvm::DenseMap<const Instruction *, Choice> incoming_;
  /// The numbers that the branch into a block has decided.
  llvm::DenseMap<const BasicBlock *, Choices> decided_;
  /// These two are for one block, so that no predicate has to last long.
  Choices choices_;
  std::map<Ways, Register *> predicatePhis_;
  std::vector<Instruction *> replaced_;
};

} // namespace

Changed foldBooleans(Function &function, PassContext &context) {
  // A flag that has become a number may decide a branch, and so the next flag.
  constexpr unsigned maxRounds = 6;
  Changed changed = Changed::Nothing;
  for (unsigned round = 0; round != maxRounds && BooleanFolder(function, context).run(); ++round) {
    context.analyses().invalidate(function, Changed::Instructions);
    changed |= Changed::Instructions;
    changed |= runOn(simplify, function, context);
  }
  return changed;
}

std::unique_ptr<Pass> createFoldBooleansPass(PassOptions &options) {
  return makeFunctionPass(options, foldBooleans);
}

} // namespace ptxopt
