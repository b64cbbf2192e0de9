// thread-exits: where a way through a loop is sure to leave it, that way leaves at once.
//
//   do {                                            do {
//     more = false;                                   if (i == end) break;
//     if (i != end) { x = a[i++]; more = true; }  =>  x = a[i++];
//   } while (more && !wanted(x));                   } while (!wanted(x));
//
// That is what an iterator's `return false` becomes once it is inlined. Each wrapper tests the flag
// again, in every round. Unlike thread-branches, this does not change where the threads that stay
// in the loop meet.

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"

namespace ptxopt {
namespace {

constexpr unsigned maxCopiedSize = 16;
constexpr size_t maxCopiedBlocks = 12, maxStatementsInBlock = 64;

/// The numbers that registers hold on one way.
class KnownNumbers {
public:
  explicit KnownNumbers(const Values &values) : values_(values) {}

  void run(BasicBlock &block) {
    for (Instruction &instruction : block) {
      std::optional<SymbolicValue> result;
      if (!instruction.guard())
        result = evaluate(instruction, [&](const Operand &source) { return of(source); });
      instruction.forEachRegister([&](Operand &, Register &reg, Access access) {
        if (writes(access))
          numbers_.erase(&reg);
      });
      if (result && result->isNumber())
        numbers_[instruction.operand(0).symbol()] = result->offset;
    }
  }

  /// Notes what the branch of `block` has shown, by leading to `next`.
  void follow(const BasicBlock &block, const BasicBlock &next) {
    const Instruction *branch = block.terminator();
    if (branch && branch->is(Opcode::Bra) && branch->guard() &&
        branch->operand(0).symbol() != block.fallthrough())
      numbers_[branch->guard()->symbol()] =
          (&next != block.fallthrough()) != branch->guard()->has(Operand::Not);
  }

  /// Null unless that is known. The block ends in `bra` or in no terminator.
  BasicBlock *successorOf(const BasicBlock &block) const {
    const Instruction *branch = block.terminator();
    if (!branch)
      return block.fallthrough();
    std::optional<SymbolicValue> isTaken =
        branch->guard() ? of(*branch->guard()) : SymbolicValue{nullptr, 1};
    if (!isTaken)
      return nullptr;
    return isTaken->offset ? branch->operand(0).plain<BasicBlock>() : block.fallthrough();
  }

private:
  std::optional<SymbolicValue> of(const Operand &operand) const {
    std::optional<int64_t> number = values_.numberIn(operand);
    if (auto known = numbers_.find(operand.symbol()); known != numbers_.end()) {
      if (operand.plain<Register>())
        number = known->second;
      else if (operand.has(Operand::Not))
        number = !known->second;
    }
    return number ? std::optional(SymbolicValue{nullptr, *number}) : std::nullopt;
  }

  const Values &values_;
  llvm::SmallDenseMap<const Symbol *, int64_t, 16> numbers_;
};

/// The edge from `from` to the first of `skipped` can lead to `exit` instead.
struct Shortcut {
  BasicBlock *from;
  SmallVector<BasicBlock *, 4> skipped;
  BasicBlock *exit;

  void apply() const {
    BasicBlock &copy = from->parent().createBlock(skipped.back());
    for (BasicBlock *block : skipped)
      for (const Instruction &statement : *block)
        if (!statement.isTerminator())
          copy.append(copy.parent().module().clone(statement));
    copy.setFallthrough(exit);
    from->redirectEdges([&](BasicBlock *to) { return to == skipped.front() ? &copy : to; });
  }
};

class ExitThreader {
public:
  ExitThreader(Function &function, PassContext &context)
      : flow_(context.get<ControlFlow>(function)), loops_(context.get<Loops>(function)),
        values_(context.get<Values>(function)) {}

  std::vector<Shortcut> find() const {
    std::vector<Shortcut> shortcuts;
    for (BasicBlock *join : flow_.order())
      if (flow_.predecessors(*join).size() > 1 && canSkip(*join))
        for (BasicBlock *from : flow_.predecessors(*join))
          if (std::optional<Shortcut> shortcut =
                  flow_.successors(*from).size() <= 2 ? walk(*from, *join) : std::nullopt)
            shortcuts.push_back(std::move(*shortcut));
    return shortcuts;
  }

private:
  /// A loop must keep its one header and its one way back.
  bool isOnlyEnteredForward(const BasicBlock &block) const {
    return llvm::all_of(flow_.predecessors(block), [&](const BasicBlock *from) {
      return flow_.position(*from) < flow_.position(block);
    });
  }

  bool canSkip(const BasicBlock &block) const {
    return loops_.innermost(block) && isOnlyEnteredForward(block) &&
           llvm::hasNItemsOrLess(block, maxStatementsInBlock) &&
           llvm::all_of(block, [](const Instruction &each) {
             return each.is(Opcode::Bra) || (each.mnemonic().isPure() && !each.isMarker());
           });
  }

  /// Goes on for as long as the branches are known, and returns the way to the last exit.
  std::optional<Shortcut> walk(BasicBlock &from, BasicBlock &join) const {
    KnownNumbers known(values_);
    known.run(from);
    known.follow(from, join);
    std::optional<Shortcut> longest;
    Shortcut way{&from, {}, &join};
    unsigned size = 0;
    while (way.skipped.size() != maxCopiedBlocks && canSkip(*way.exit)) {
      BasicBlock &block = *way.skipped.emplace_back(way.exit);
      known.run(block);
      size += codeSize(block);
      way.exit = known.successorOf(block);
      if (!way.exit || size > maxCopiedSize)
        break;
      if (!loops_.contains(*loops_.innermost(block), *way.exit) && isOnlyEnteredForward(*way.exit))
        longest = way;
    }
    return longest;
  }

  const ControlFlow &flow_;
  const Loops &loops_;
  const Values &values_;
};

} // namespace

static Changed threadExits(Function &function, PassContext &context) {
  // Once a flag is known on all the ways that are left, the next one may be.
  constexpr unsigned maxRounds = 4;
  Changed changed = Changed::Nothing;
  for (unsigned round = 0; round != maxRounds; ++round) {
    std::vector<Shortcut> shortcuts = ExitThreader(function, context).find();
    if (shortcuts.empty())
      break;
    for (const Shortcut &shortcut : shortcuts)
      shortcut.apply();
    context.analyses().invalidate(function, changed = Changed::Everything);
    runOn(simplify, function, context);
    runOn(foldBooleans, function, context);
  }
  return changed;
}

std::unique_ptr<Pass> createThreadExitsPass(PassOptions &options) {
  return makeFunctionPass(options, threadExits);
}

} // namespace ptxopt
