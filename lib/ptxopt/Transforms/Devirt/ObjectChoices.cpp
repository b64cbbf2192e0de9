#include "ptxopt/Transforms/Devirt/ObjectChoices.h"

#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/StackGuesses.h"
#include "ptxopt/Analysis/Uniformity.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"
#include "ptxopt/Transforms/Devirt/Recursion/MergeCalls.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Edits.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {
namespace {

/// Each may double the code.
constexpr unsigned maxRounds = 5;

using Way = SmallVector<BasicBlock *, 1>;

struct Choice {
  /// A select, or the move that reads a phi.
  Instruction *instruction;
  /// For each value of a phi, the blocks that bring it. Empty for a select.
  SmallVector<Way, 2> ways = {};
  /// What gets copied. The first is the instruction's block, which dominates the others.
  SmallVector<BasicBlock *> region = {};
};

class ChoiceFinder {
public:
  ChoiceFinder(Function &function, const Cycles &cycles, PassContext &context)
      : function_(function), cycles_(cycles), context_(context),
        flow_(context.get<ControlFlow>(function)), defUse_(context.get<DefUse>(function)),
        values_(context.get<Values>(function)), guesses_(context.get<StackGuesses>(function)) {}

  /// Those that no other one dominates, so that their regions do not overlap.
  std::vector<Choice> find() const {
    std::vector<Choice> choices;
    for (BasicBlock *block : flow_.order())
      for (Instruction &instruction : *block)
        if (std::optional<Choice> choice = match(instruction);
            choice &&
            llvm::none_of(choices,
                          [&](const Choice &earlier) {
                            return flow_.dominates(*earlier.instruction->parent(), *block);
                          }) &&
            findRegion(*choice))
          choices.push_back(std::move(*choice));
    return choices;
  }

  std::optional<StringRef> whyNotSplit(const Choice &choice) const {
    if (!isLikelyUniform(choice))
      return "the threads of a warp may choose differently";
    if (llvm::any_of(choice.region, [&](BasicBlock *block) {
          return llvm::any_of(*block, [&](Instruction &each) { return isConvergent(each); });
        }))
      return "the code that uses the object may reach a barrier or a warp-wide instruction";
    return std::nullopt;
  }

private:
  std::optional<Choice> match(Instruction &instruction) const {
    if (instruction.guard())
      return std::nullopt;
    if (instruction.is(Opcode::Selp) && instruction.mnemonic().isDescribed()) {
      auto *condition = instruction.operand(3).plain<Register>();
      bool isChoice = condition && defUse_.definition(*condition) &&
                      (guesses_.leadsToObject(instruction.operand(1), instruction) ||
                       guesses_.leadsToObject(instruction.operand(2), instruction));
      return isChoice ? std::optional(Choice{&instruction}) : std::nullopt;
    }
    auto *phi = instruction.is(Opcode::Mov) && instruction.mnemonic().isDescribed()
                    ? instruction.operand(1).plain<Register>()
                    : nullptr;
    if (!phi || !isPhi(*phi, defUse_, flow_))
      return std::nullopt;
    BasicBlock &join = *instruction.parent();
    ArrayRef<Instruction *> copies = defUse_.writes(*phi);
    auto bringsObject = [&](Instruction *copy) {
      return guesses_.leadsToObject(copy->operand(1), *copy);
    };
    auto comesAround = [&](Instruction *copy) {
      return flow_.position(*copy->parent()) >= flow_.position(join);
    };
    if (copies.size() != flow_.predecessors(join).size() || llvm::none_of(copies, bringsObject) ||
        llvm::any_of(copies, comesAround))
      return std::nullopt;

    Choice choice{&instruction};
    SmallVector<std::optional<SymbolicValue>> brought;
    for (Instruction *copy : copies) {
      std::optional<SymbolicValue> value = values_.of(copy->operand(1));
      size_t index = value ? llvm::find(brought, value) - brought.begin() : brought.size();
      if (index == brought.size()) {
        brought.push_back(value);
        choice.ways.emplace_back();
      }
      choice.ways[index].push_back(copy->parent());
    }
    return choice.ways.size() > 1 ? std::optional(choice) : std::nullopt;
  }

  /// It reaches to the last use of the chosen pointer, or of an object that holds it. Fails if no
  /// call is among those.
  bool findRegion(Choice &choice) const {
    using enum Opcode;
    BasicBlock &start = *choice.instruction->parent();
    // nvcc selects the generic and the `.local` address apart, by one condition.
    llvm::DenseSet<const Symbol *> linked{
        choice.instruction->operand(choice.ways.empty() ? 3 : 0).symbol()};
    auto baseOf = [&](const Operand &operand) {
      std::optional<SymbolicValue> value = values_.of(operand);
      return value ? value->base : nullptr;
    };
    SmallVector<BasicBlock *> users;
    bool isCalled = false;
    for (BasicBlock *block : flow_.order().drop_front(flow_.position(start)))
      for (Instruction &each : *block) {
        bool usesLinked = false;
        if (flow_.dominates(start, *block))
          each.forEachRegister([&](Operand &, Register &reg, Access access) {
            usesLinked |= reads(access) && (linked.contains(&reg) || linked.contains(baseOf(&reg)));
          });
        if (!usesLinked)
          continue;
        users.push_back(block);
        isCalled |= each.is(Call);
        if (each.is(St) && llvm::isa_and_present<Variable>(baseOf(addressOf(each))))
          linked.insert(baseOf(addressOf(each)));
        else if (llvm::is_contained({Mov, Selp, Add, Cvta}, each.opcode()) &&
                 each.operand(0).plain<Register>() &&
                 bitWidth(each.mnemonic().type()) == function_.module().pointerWidth())
          linked.insert(each.operand(0).symbol());
      }
    choice.region = blocksOnWays(start, users, flow_).takeVector();
    std::ranges::sort(choice.region, {}, [&](BasicBlock *block) { return flow_.position(*block); });
    return isCalled;
  }

  bool isLikelyUniform(const Choice &choice) const {
    const auto &uniformity = context_.get<Uniformity>(function_);
    if (choice.ways.empty())
      return uniformity.isLikelyUniform(*choice.instruction->operand(3).plain<Register>());
    bool agrees = true;
    BasicBlock &fork = *flow_.immediateDominator(*choice.instruction->parent());
    // Only a branch that lies on two ways has a say in the choice.
    llvm::SmallDenseSet<BasicBlock *> seen;
    for (const Way &way : choice.ways)
      for (BasicBlock *block : blocksOnWays(fork, way, flow_))
        if (Instruction *branch = block->terminator(); branch && !seen.insert(block).second)
          branch->forEachRegister(
              [&](Operand &, Register &reg, Access) { agrees &= uniformity.isLikelyUniform(reg); });
    return agrees;
  }

  bool isConvergent(Instruction &instruction) const {
    if (!instruction.is(Opcode::Call))
      return instruction.has(Effect::Convergent);
    CallSite call(instruction);
    auto isIndependent = [&](Function *callee) { return cycles_.isIndependent(*callee); };
    if (!call.isIndirect())
      return !isIndependent(&call.directCallee()->resolveAlias());
    const auto &sets = context_.get<CalleeSets>(function_.module());
    return !llvm::all_of(sets.of(call, /*isClosedWorld=*/true).functions, isIndependent);
  }

  Function &function_;
  const Cycles &cycles_;
  PassContext &context_;
  const ControlFlow &flow_;
  const DefUse &defUse_;
  const Values &values_;
  const StackGuesses &guesses_;
};

/// Makes the select the start of a block with two ways in, each of which knows the condition.
void branchAtSelect(Choice &choice) {
  Instruction &select = *choice.instruction;
  Register &condition = *select.operand(3).plain<Register>();
  BasicBlock &before = *select.parent(), &join = before.split(select.getIterator());
  for (bool holds : {false, true}) {
    BasicBlock &way = before.parent().createBlock(&before);
    choice.ways.push_back({&way});
    Builder(way, &select).move(condition, Operand::integer(holds));
    way.setFallthrough(&join);
  }
  Builder(before, &select).branchIf(&condition, *choice.ways[1][0], *choice.ways[0][0]);
  choice.region.front() = &join;
}

/// The first way keeps the region itself.
void copyForEachWay(const Choice &choice) {
  BasicBlock *last = choice.region.back();
  for (const Way &way : llvm::drop_begin(choice.ways))
    last = &copyBlocksFor(way, choice.region, *last);
}

uint64_t growthOf(const Choice &choice) {
  uint64_t size = 0;
  for (BasicBlock *block : choice.region)
    size += codeSize(*block);
  return size * (std::max<size_t>(choice.ways.size(), 2) - 1);
}

} // namespace

Expected<uint64_t> splitObjectChoices(Function &function, uint64_t room, const Cycles &cycles,
                                      PassContext &context) {
  uint64_t growth = 0;
  if (ChoiceFinder(function, cycles, context).find().empty())
    return growth;
  for (unsigned round = 0;; ++round) {
    runOn(simplify, function, context);
    ChoiceFinder finder(function, cycles, context);
    std::vector<Choice> choices = finder.find();
    if (choices.empty())
      return growth;
    for (const Choice &choice : choices) {
      if (std::optional<StringRef> reason = finder.whyNotSplit(choice))
        return makeError(*reason);
      growth += growthOf(choice);
    }
    if (round == maxRounds || growth > room)
      return makeError("the copies for all choices would be too large");

    for (Choice &choice : choices) {
      if (choice.ways.empty())
        branchAtSelect(choice);
      copyForEachWay(choice);
    }
    context.analyses().invalidate(function, Changed::Everything);
  }
}

} // namespace ptxopt
