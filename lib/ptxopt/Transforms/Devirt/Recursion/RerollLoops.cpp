// reroll-loops: makes one call of the copies in an unrolled loop and in its remainder, where their
// targets are large.
//
//   for (; n >= 4; n -= 4) { a; p->f(); b; p->f(); c; p->f(); d; p->f(); }
//   for (; n; --n) { e; p->f(); }
//     =>  a or e;  for (;;) { p->f();  switch (round) { b; c; d; a or e; e or the end } }
//
// To nvcc a virtual call is one instruction. With the targets inlined five to seven times, the loop
// would no longer fit the instruction cache. That also goes for a direct call that leads to a
// virtual one. The code between the calls stays as it is.
//
// A loop that was unrolled completely is rolled up too if a warp would run through much code: all
// the targets of each copy if its threads call different objects, and else one. reroll-calls does
// the same for the rounds of a loop that makes several calls into a recursion.
//
// Options:
//   max-copies=N   The size of the targets, times the further copies, that is left as it is.

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/Uniformity.h"
#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"
#include "ptxopt/Transforms/Devirt/Recursion/MergeCalls.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/CaseBudget.h"
#include "ptxopt/Transforms/Utils/JumpTable.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace ptxopt {
namespace {

/// The jump to the shared call and back costs about a dozen instructions.
constexpr uint64_t minTargetSize = 64;
/// The code between the calls, some of which is copied: in all, or for each of many.
constexpr unsigned maxSizeBetween = 600, maxSizeOfRound = 32;
/// Each takes new analyses of the module.
constexpr unsigned maxLoopsPerFunction = 3;

struct Candidate : CopiedCall {
  const Loop *loop;
  /// Whether the threads of a warp may meet different classes.
  bool diverges = false;
};

class LoopFinder {
public:
  LoopFinder(Function &caller, ArrayRef<CopiedCall> calls, const Cycles &cycles,
             const CallPaths &paths, PassContext &context)
      : cycles_(cycles), paths_(paths), graph_(context.get<CallGraph>(caller.module())),
        flow_(context.get<ControlFlow>(caller)), values_(context.get<Values>(caller)),
        hasJumpTables_(hasJumpTables(caller.module())) {
    for (const CopiedCall &each : calls) {
      Candidate &found = calls_.emplace_back(
          each, context.get<Loops>(caller).innermost(*each.instruction->parent()));
      found.diverges =
          each.call && each.targets.size() > 1 &&
          !context.get<Uniformity>(caller).isLikelyUniform(*each.call->slot.vtablePointer);
    }
  }

  /// The calls of the first loop that is worth it, or none.
  SmallVector<MergeableCall, 0> find(uint64_t maxCopies) const {
    for (size_t first = 0, end = 0; first != calls_.size(); first = end) {
      for (end = first + 1; end != calls_.size() && calls_[end].loop == calls_[first].loop;)
        ++end;
      ArrayRef<Candidate> copies = withRemainder(first, end);
      if (!copies.empty() && (copies.size() - 1) * sizeOfTargets(copies.front()) > maxCopies &&
          canMerge(copies))
        return callsOf(copies);
    }
    return callsOf(findUnrolledCopies(2 * maxCopies));
  }

private:
  static SmallVector<MergeableCall, 0> callsOf(ArrayRef<Candidate> copies) {
    return llvm::map_to_vector<0>(copies, [](const Candidate &each) { return *each.call; });
  }

  /// Like calls in one loop or in none. Those of the whole function count for the size, since a
  /// loop around them may have been unrolled too.
  std::vector<Candidate> findUnrolledCopies(uint64_t maxCopies) const {
    constexpr size_t fewestCopies = 6;
    std::vector<Candidate> rest;
    llvm::copy_if(calls_, std::back_inserter(rest), [&](const Candidate &each) {
      return each.call && each.call->vtableLoad && hasJumpTables_ &&
             llvm::none_of(each.targets,
                           [&](Function *target) { return cycles_.isRecursive(*target); });
    });
    while (!rest.empty()) {
      Candidate model = rest.front();
      auto like = std::ranges::stable_partition(rest, [&](const Candidate &each) {
        return each.instruction != model.instruction &&
               (each.targets != model.targets || each.diverges != model.diverges ||
                !each.call->isLike(*model.call, values_));
      });
      uint64_t size =
          inlinedSize(model.targets, paths_, graph_) + CaseBudget::testSize * model.targets.size();
      size /= model.diverges ? 1 : std::max<size_t>(model.targets.size(), 1);
      llvm::MapVector<const Loop *, std::vector<Candidate>> byLoop;
      if (size >= minTargetSize && like.size() * size > maxCopies)
        for (const Candidate &each : like)
          byLoop[each.loop].push_back(each);
      for (const std::vector<Candidate> &copies : llvm::make_second_range(byLoop))
        if (copies.size() >= fewestCopies && canMerge(copies))
          return copies;
      rest.erase(like.begin(), like.end());
    }
    return {};
  }

  /// The calls of one loop and those that do its odd rounds, if it looks unrolled. Those come just
  /// ahead of it, or in a loop of their own on either side.
  ArrayRef<Candidate> withRemainder(size_t first, size_t end) const {
    const Candidate &model = calls_[first];
    auto isCopy = [&](const Candidate &other) {
      return model.call && other.call && other.call->isLike(*model.call, values_);
    };
    ArrayRef<Candidate> all = calls_, own = all.slice(first, end - first);
    if (!model.loop || own.size() < 2 || !llvm::all_of(own, isCopy))
      return {};
    auto isLoopOfOne = [&](size_t index) {
      const Loop *loop = index < all.size() && isCopy(all[index]) ? all[index].loop : nullptr;
      return loop && loop->parent == model.loop->parent &&
             llvm::count_if(all, [&](const Candidate &each) { return each.loop == loop; }) == 1;
    };
    if (isLoopOfOne(end))
      return all.slice(first, own.size() + 1);
    if (first && isLoopOfOne(first - 1))
      return all.slice(first - 1, own.size() + 1);
    size_t odd = own.size() - 1;
    auto isOdd = [&](const Candidate &each) {
      return isCopy(each) && each.loop == model.loop->parent;
    };
    if (first >= odd && llvm::all_of(all.slice(first - odd, odd), isOdd))
      return all.slice(first - odd, odd + own.size());
    if (end + odd <= all.size() && llvm::all_of(all.slice(end, odd), isOdd))
      return all.slice(first, own.size() + odd);
    // A count that is known to divide evenly leaves no remainder.
    return own.size() >= 4 ? own : ArrayRef<Candidate>();
  }

  /// Roughly that of one call's copy of them. Zero if each is soon done.
  uint64_t sizeOfTargets(const Candidate &call) const {
    // A loop repeats parts of the code, and so does each unrolled level.
    constexpr uint64_t copiesInLoop = 2, copiesInTree = 6;
    uint64_t size = inlinedSize(call.targets, paths_, graph_);
    const auto *member =
        llvm::find_if(ArrayRef(call.targets), [&](auto *each) { return cycles_.contains(*each); });
    if (member != ArrayRef(call.targets).end())
      return size * (cycles_.isInEvaluatedTree(**member) ? copiesInTree : copiesInLoop);
    return size >= minTargetSize * call.targets.size() ? size : 0;
  }

  bool canRunApart(const Candidate &call) const {
    return llvm::all_of(call.targets, [&](Function *each) { return cycles_.isIndependent(*each); });
  }

  /// Threads of different rounds will run together, so nothing there may depend on the others.
  bool canMerge(ArrayRef<Candidate> copies) const {
    auto ends = llvm::map_to_vector(copies, [](auto &each) { return each.instruction->parent(); });
    auto isObstacle = [&](const Instruction &each) {
      return (isIndirectCall(each) || graph_.isConvergent(each)) &&
             llvm::none_of(copies, [&](auto &copy) { return copy.instruction == &each; });
    };
    unsigned size = 0;
    for (BasicBlock *block : blocksOnWays(flow_.commonDominator(ends), ends, flow_)) {
      if (llvm::any_of(*block, isObstacle))
        return false;
      size += codeSize(*block);
    }
    return size <= std::max<size_t>(maxSizeBetween, maxSizeOfRound * copies.size()) &&
           llvm::all_of(copies, [&](auto &each) { return canRunApart(each); });
  }

  const Cycles &cycles_;
  const CallPaths &paths_;
  const CallGraph &graph_;
  const ControlFlow &flow_;
  const Values &values_;
  bool hasJumpTables_;
  /// In reverse post-order.
  std::vector<Candidate> calls_;
};

class RerollLoops final : public Pass {
public:
  explicit RerollLoops(PassOptions &options) : maxCopies_(options.takeNumber("max-copies", 1500)) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    if (!context.world().isClosed || !context.get<CallGraph>(module).hasIndirectCalls())
      return Changed::Nothing;
    for (unsigned round = 0; round != maxLoopsPerFunction && rerollOneEach(module, context);
         ++round) {
    }
    return Changed::Everything;
  }

private:
  bool rerollOneEach(Module &module, PassContext &context) const {
    Cycles cycles(module, context);
    auto callsByCaller = findCopiedCalls(module, context.analyses());
    CallPaths paths(module, context.analyses(), /*isClosedWorld=*/true);

    std::vector<SmallVector<MergeableCall, 0>> plans;
    for (const auto &[caller, calls] : callsByCaller)
      if (!cycles.isRecursive(*caller) && !context.world().keepsFrameSmall(*caller))
        if (auto copies = LoopFinder(*caller, calls, cycles, paths, context).find(maxCopies_);
            !copies.empty() && context.mayChange(copies.front().site.instruction()))
          plans.push_back(std::move(copies));

    for (ArrayRef<MergeableCall> copies : plans) {
      Instruction &first = copies.front().site.instruction();
      Function &caller = first.parent()->parent();
      context.remark(
          first,
          "the " + Twine(copies.size()) +
              " calls of an unrolled loop became one, so that they share their targets' code");
      if (HostProgram *host = context.world().host)
        for (const MergeableCall &copy : copies)
          host->noteFurtherCall(first.sourceOffset(), copy.site.instruction().sourceOffset());
      mergeAnyCalls(copies, context.analyses());
      runOn(simplify, caller, context);
    }
    return !plans.empty();
  }

  unsigned maxCopies_;
};

} // namespace

std::unique_ptr<Pass> createRerollLoopsPass(PassOptions &options) {
  return std::make_unique<RerollLoops>(options);
}

} // namespace ptxopt
