#include "ptxopt/Transforms/Devirt/Recursion/TailCalls.h"

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Transforms/Devirt/Recursion/Mailboxes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"

namespace ptxopt {
namespace {

/// Or of a variable that all levels share.
bool isOfMailbox(const Instruction &access) {
  return isPlainAccess(access) && access.mnemonic().space() == StateSpace::Local &&
         isa<Variable>(addressOf(access).symbol()) && dataOf(access).size() == 1;
}

bool isOfResult(const Instruction &access, const Mailboxes &mailboxes) {
  return isPlainAccess(access) && addressOf(access).symbol() == &mailboxes.result();
}

std::optional<bool> lowestBit(const Operand &operand, const llvm::DenseMap<Symbol *, bool> &bits) {
  if (operand.is(Operand::Kind::Integer))
    return operand.bits() & 1;
  auto known = bits.find(operand.plain<Register>());
  return known == bits.end() ? std::nullopt : std::optional(known->second);
}

std::optional<bool> lowestBitOfResult(const Instruction &step,
                                      const llvm::DenseMap<Symbol *, bool> &bits) {
  const Mnemonic &mnemonic = step.mnemonic();
  auto bit = [&](unsigned index) { return lowestBit(step.operand(index), bits); };
  size_t count = step.operands().size();
  if (!llvm::all_of(mnemonic.types(),
                    [](Type type) { return isInteger(type) || type == Type::Pred; }))
    return std::nullopt;
  if (count == 2 &&
      (step.is(Opcode::Mov) || (step.is(Opcode::Cvt) && !mnemonic.spelling().contains(".sat"))))
    return bit(1);
  if (step.is(Opcode::Or) && (bit(1) == true || bit(2) == true))
    return true;
  if (step.is(Opcode::And) && bit(1) && bit(2))
    return *bit(1) && *bit(2);
  if (step.is(Opcode::Selp) && bit(3))
    return bit(*bit(3) ? 1 : 2);
  // An odd number is not zero.
  if (step.is(Opcode::Setp) && count == 3 && bit(1) == true &&
      step.operand(2) == Operand::integer(0) &&
      (mnemonic.has(Modifier::Ne) || mnemonic.has(Modifier::Eq)))
    return mnemonic.has(Modifier::Ne);
  return std::nullopt;
}

/// What a body does from a call to its return, if that is no more than to compute its result.
class Continuation {
public:
  static std::optional<Continuation> of(Instruction &call, const Mailboxes &mailboxes) {
    if (llvm::any_of(call.parent()->parent().locals,
                     [](Variable *local) { return local->space == StateSpace::Local; }))
      return std::nullopt;
    Continuation rest;
    llvm::SmallDenseSet<BasicBlock *> seen;
    for (BasicBlock *block = call.parent(); block && seen.insert(block).second;
         block = block->fallthrough())
      for (Instruction &next :
           llvm::make_range(block == call.parent() ? std::next(call.getIterator()) : block->begin(),
                            block->end())) {
        if (next.is(Opcode::Ret) && !next.guard())
          return rest;
        if (!next.isMarker() && (next.guard() || !rest.follow(next, mailboxes)))
          return std::nullopt;
      }
    return std::nullopt;
  }

  bool changesResult() const { return changesResult_; }

  /// Computes the result that the body would give if the call gave this one.
  Operand evaluate(Builder &builder, int64_t given) const {
    llvm::DenseMap<Symbol *, Register *> copies;
    Operand result = Operand::integer(given);
    auto renamed = [&](const Operand &operand) {
      Register *copy = copies.lookup(operand.symbol());
      return copy ? Operand(copy) : operand;
    };
    for (const Instruction *step : steps_) {
      if (step->is(Opcode::St)) {
        result = renamed(step->operand(1));
        continue;
      }
      Register *own = builder.function().createRegisterLike(*step->operand(0).plain<Register>());
      if (step->is(Opcode::Ld)) {
        builder.move(*own, result);
      } else {
        Instruction &copy = builder.insert(builder.module().clone(*step));
        copy.forEachRegister([&](Operand &operand, Register &reg, Access access) {
          if (Register *other = writes(access) ? own : copies.lookup(&reg))
            operand.setSymbol(other);
        });
      }
      copies[step->operand(0).symbol()] = own;
    }
    return result;
  }

  /// Whether the body's result is sure to be 1 if the call's is, as for `call() || other`.
  bool keepsTrue() const {
    // The lowest bit of each register, where that is known.
    llvm::DenseMap<Symbol *, bool> bits;
    std::optional<bool> result = true;
    for (const Instruction *step : steps_) {
      if (step->is(Opcode::St)) {
        result = lowestBit(step->operand(1), bits);
        continue;
      }
      std::optional<bool> bit = step->is(Opcode::Ld) ? result : lowestBitOfResult(*step, bits);
      bits.erase(step->operand(0).symbol());
      if (bit)
        bits[step->operand(0).symbol()] = *bit;
    }
    return result == true;
  }

private:
  bool follow(Instruction &next, const Mailboxes &mailboxes) {
    bool isResult = isOfResult(next, mailboxes);
    if (isOfMailbox(next) && next.is(Opcode::St)) {
      const Instruction *load = loads_.lookup(dataOf(next)[0].plain<Register>());
      bool putsBack = load && addressOf(*load) == addressOf(next) &&
                      bitWidth(load->mnemonic().type()) == bitWidth(next.mnemonic().type());
      if (!isResult)
        return putsBack;
      changesResult_ |= !putsBack;
      return addStep(next, mailboxes);
    }
    auto *written = next.operands().empty() ? nullptr : next.operand(0).plain<Register>();
    if (!written || (!isOfMailbox(next) && !next.mnemonic().isPure()))
      return false;
    const Instruction *load = next.is(Opcode::Mov)
                                  ? loads_.lookup(next.operand(1).plain<Register>())
                                  : (next.is(Opcode::Ld) ? &next : nullptr);
    bool isArgument = load && !isOfResult(*load, mailboxes);
    bool isKnown = isArgument || addStep(next, mailboxes);
    loads_[written] = load;
    return isKnown;
  }

  /// What the call leaves in other mailboxes is not known ahead of it, and nor is the time.
  bool addStep(Instruction &step, const Mailboxes &mailboxes) {
    bool isKnown = true;
    step.forEachSymbol([&](Operand &operand) {
      auto *special = dyn_cast<SpecialRegister>(operand.symbol());
      isKnown &= !special || !special->info.isVolatile;
    });
    step.forEachRegister([&](Operand &, Register &reg, Access access) {
      const Instruction *load = loads_.lookup(&reg);
      isKnown &= access != Access::ReadWrite &&
                 (access == Access::Write || !load || isOfResult(*load, mailboxes));
    });
    steps_.push_back(&step);
    return isKnown;
  }

  /// The load from a mailbox of which each register is a copy.
  llvm::DenseMap<Symbol *, const Instruction *> loads_;
  /// All that has to do with the result.
  SmallVector<const Instruction *> steps_;
  bool changesResult_ = false;
};

/// Whether the value is 0 or 1, given that the results of the cycle's calls are.
bool isBoolean(const Operand &value, const DefUse &defUse, const Mailboxes &mailboxes,
               llvm::SmallDenseSet<Register *> &seen) {
  auto *reg = value.plain<Register>();
  if (!reg)
    return value == Operand::integer(0) || value == Operand::integer(1);
  if (!seen.insert(reg).second)
    return true;
  return !defUse.writes(*reg).empty() && llvm::all_of(defUse.writes(*reg), [&](Instruction *write) {
    if (isOfResult(*write, mailboxes))
      return true;
    if (!write->operand(0).plain<Register>() ||
        write->operands().size() > (write->is(Opcode::Cvt) ? 2 : 4) ||
        !llvm::all_of(write->mnemonic().types(), ptxopt::isInteger) ||
        !llvm::is_contained(
            {Opcode::Mov, Opcode::Cvt, Opcode::Selp, Opcode::And, Opcode::Or, Opcode::Xor},
            write->opcode()))
      return false;
    auto holds = [&](const Operand &each) { return isBoolean(each, defUse, mailboxes, seen); };
    return llvm::all_of(write->operands().drop_front().take_front(2), holds);
  });
}

bool hasBooleanResult(Function &body, const Mailboxes &mailboxes, AnalysisManager &analyses) {
  bool holds = true, givesResult = false;
  llvm::SmallDenseSet<Register *> seen;
  body.forEachInstruction([&](Instruction &each) {
    if (!isOfResult(each, mailboxes))
      return;
    givesResult |= each.is(Opcode::St);
    holds &= isOfMailbox(each) && !each.guard() && !addressOf(each).offset() &&
             bitWidth(each.mnemonic().type()) == 32 &&
             (each.is(Opcode::Ld) ||
              isBoolean(each.operand(1), analyses.get<DefUse>(body), mailboxes, seen));
  });
  return holds && givesResult;
}

Register *lookUp(Builder &builder, Register *table, Operand bit) {
  return builder.compute(
      Opcode::And, Type::B32,
      {builder.compute(Opcode::Shr, Type::U32, {table, bit}), Operand::integer(1)});
}

} // namespace

bool isTailCall(Instruction &call, const Mailboxes &mailboxes) {
  std::optional<Continuation> rest = Continuation::of(call, mailboxes);
  return rest && !rest->changesResult();
}

void deferBooleanResults(Instruction &call, const Bodies &bodies, Mailboxes &mailboxes,
                         PassContext &context) {
  llvm::MapVector<Instruction *, std::optional<Continuation>> calls;
  for (Function *body : llvm::make_second_range(bodies)) {
    if (!hasBooleanResult(*body, mailboxes, context.analyses()))
      return;
    for (const CallSite &each : CallSite::collect(*body))
      if (bodies.contains(each.callee.plain<Function>()))
        calls[&each.instruction()] = Continuation::of(each.instruction(), mailboxes);
  }
  if (*mailboxes.result().size() != sizeof(uint32_t) ||
      llvm::none_of(calls, [](auto &each) { return each.second && each.second->changesResult(); }))
    return;

  // The lowest bit is for a result of 0, and each of the others is for 1.
  const Operand asItIs = Operand::integer(-2);
  Operand place = Operand::address(&mailboxes.createMailbox(sizeof(uint32_t)));
  Builder(call).store(StateSpace::Local, Type::B32, place, asItIs);
  llvm::DenseMap<Function *, Register *> tables;
  for (Function *body : llvm::make_second_range(bodies))
    tables[body] = Builder(body->entry(), body->entry().begin(), &call)
                       .load(StateSpace::Local, Type::B32, place);

  for (auto &[inner, rest] : calls) {
    Builder builder(*inner);
    Register *own = tables[&builder.function()];
    Operand table = rest ? Operand(own) : asItIs;
    if (rest && rest->changesResult() && rest->keepsTrue()) {
      table = builder.compute(Opcode::Shr, Type::S32, {own, rest->evaluate(builder, 0)});
    } else if (rest && rest->changesResult()) {
      Register *ifFalse = lookUp(builder, own, rest->evaluate(builder, 0));
      Register *ifTrue = lookUp(builder, own, rest->evaluate(builder, 1));
      table = builder.compute(Mnemonic::get("mad.lo.s32"), Type::S32,
                              {ifTrue, Operand::integer(-2), ifFalse});
    }
    builder.store(StateSpace::Local, Type::B32, place, table);
  }
  for (auto &[inner, rest] : calls)
    if (BasicBlock &block = *inner->parent(); rest) {
      block.split(std::next(inner->getIterator()));
      Builder(block, inner).create(Mnemonic::get(Opcode::Ret), {});
      block.setFallthrough(nullptr);
    }
  for (Function *body : llvm::make_second_range(bodies)) {
    body->forEachInstruction([&](Instruction &each) {
      if (Builder builder(each); each.is(Opcode::St) && isOfResult(each, mailboxes))
        each.operand(1) = lookUp(builder, tables[body], each.operand(1));
    });
    context.analyses().invalidate(*body, Changed::Everything);
    runOn(simplify, *body, context);
  }
}

} // namespace ptxopt
