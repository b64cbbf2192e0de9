// flatten-recursion: replaces the functions of a recursion with one loop.
//
// A real recursive call saves a return address, a convergence barrier and every register that the
// callee uses, passes stack objects through generic pointers, and makes a warp walk the union of
// its threads' paths. The loop saves only the values that outlast each call, and a call in tail
// position saves nothing. Its frames lie on the thread's own stack, so the user's limit applies as
// before.
//
// Only a recursion that a pass has edited is flattened. This file decides where the loops go. See
// Cycles.h for when that is legal, PointerPassing.h for the arguments, and StackMachine.h for the
// loop.

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"
#include "ptxopt/Transforms/Devirt/Recursion/Lockstep.h"
#include "ptxopt/Transforms/Devirt/Recursion/LoopExpander.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"
#include "ptxopt/Transforms/Utils/Normalize.h"

#include <deque>
#include <map>

namespace ptxopt {
namespace {

/// Past this many shared loops for one cycle, calls stay as they are.
constexpr size_t maxVariants = 4;
/// Past these, the calls of one function share a loop in a function of its own.
constexpr uint64_t maxCallerGrowth = 4000, maxCopiesInPlace = 8;
/// With their levels unrolled, more copies of a tree would not fit the instruction cache.
constexpr size_t maxUnrolledCopies = 2;

class FlattenRecursion final : public Pass {
  Expected<Changed> run(Module &module, PassContext &context) override {
    // Not from the analysis manager, which would drop it at the first change.
    CallGraph graph(module, context.analyses());
    if (llvm::none_of(module.definedFunctions(),
                      [&](Function *each) { return graph.isRecursive(*each); }))
      return Changed::Nothing;
    CallPaths paths(module, context.analyses(), context.world().isClosed);
    findCallers(module, graph);
    std::vector<ArrayRef<Function *>> cycles;
    Changed changed = Changed::Nothing;
    for (ArrayRef<Function *> members : graph.components()) {
      if (!graph.isRecursive(*members.front()) ||
          llvm::none_of(members, std::mem_fn(&Function::isNormalized)))
        continue;
      for (Function *member : members)
        changed |= normalize(*member, context.analyses());
      if (auto reason = whyNotFlatten(members, paths.isConvergent(*members.front()), context))
        context.remark(locateFunction(nameOf(members)), "the recursion through " +
                                                            quotedName(nameOf(members)) +
                                                            " keeps its calls: " + *reason);
      else if (context.mayChange(nameOf(members)))
        cycles.push_back(members);
    }
    if (cycles.empty())
      return changed;

    for (ArrayRef<Function *> members : cycles) {
      Parts &parts = parts_.emplace_back(members.begin(), members.end());
      for (Function *member : members)
        partsOf_[member] = &parts;
      for (Function *caller : outsideCallers(members, graph))
        normalize(*caller, context.analyses());
    }
    expander_.emplace(module, context);
    CallEffects effects(module, context.analyses(), /*isClosedWorld=*/true);
    for (ArrayRef<Function *> members : cycles)
      plan(members, graph, paths, effects, context);

    // A cycle that calls another comes later, and is copied with that call already replaced.
    for (const Plan &plan : plans_)
      apply(plan, context);
    for (Function *function : edited_) {
      context.analyses().invalidate(*function, Changed::Everything);
      runOn(simplify, *function, context);
    }
    // Only optimize asks for more than the loop itself.
    if (!context.needs().directCalls)
      return Changed::Everything;
    context.analyses().invalidateAll(Changed::Everything);
    constexpr StringRef rest = "copy-for-calls<edited-only>,simplify<edited-only>,"
                               "hoist-invariants<edited-only>,simplify<edited-only>";
    if (Error error = context.run(rest, module).takeError())
      return error;
    return Changed::Everything;
  }

  /// The functions of a loop: those of a cycle, and then those of the cycles that it has taken in.
  using Parts = llvm::SetVector<Function *>;

  /// A call from outside the cycle.
  struct Entry {
    Instruction *call;
    PointerPassing::Ways ways;
    /// Whether the loop goes in the caller itself, whose objects can then stay in registers.
    bool isInPlace;
    bool unrolls;
  };

  struct Plan : LoopParts {
    std::vector<Entry> entries = {};
    std::map<PointerPassing::Ways, bool> needsFrames = {};
  };

  /// A member that the user wrote, rather than a dispatcher.
  static Function &nameOf(ArrayRef<Function *> members) {
    const auto *own = llvm::find_if(
        members, [](const Function *member) { return !member->name().starts_with("__ptxopt_"); });
    return **(own == members.end() ? members.begin() : own);
  }

  /// Leaves out the functions that have been inlined everywhere, and that only a vtable still
  /// names.
  void findCallers(Module &module, const CallGraph &graph) {
    std::vector<Function *> roots;
    bool callsIndirectly = graph.hasIndirectCalls();
    for (Function *function : module.definedFunctions())
      if (function->isKernel || (callsIndirectly && graph.isAddressTaken(*function)))
        roots.push_back(function);
    for (Function *caller : graph.calledFrom(roots))
      for (const CallSite &call : graph.callsIn(*caller))
        if (Function *callee = call.directCallee())
          callersOf_[&callee->resolveAlias()].push_back(caller);
  }

  llvm::SetVector<Function *> outsideCallers(ArrayRef<Function *> members, const CallGraph &graph) {
    llvm::SetVector<Function *> callers;
    for (Function *member : members)
      for (Function *caller : callersOf_[member])
        if (!graph.isInSameComponent(*caller, *member))
          callers.insert(caller);
    return callers;
  }

  /// A loop that takes in these functions has to replace every call of them.
  bool canBeTakenIn(ArrayRef<Function *> parts) const {
    auto staysCall = [&](const CallSite &call) {
      return !call.isIndirect() && !canForward(call) &&
             llvm::is_contained(parts, &call.directCallee()->resolveAlias());
    };
    return llvm::none_of(llvm::make_first_range(partsOf_), [&](Function *member) {
      return llvm::any_of(CallSite::collect(*member), staysCall);
    });
  }

  /// How many loops a cycle will get, short of those in other cycles.
  size_t countEntries(Function &member, const CallGraph &graph) {
    ArrayRef<Function *> parts = partsOf_.at(&member)->getArrayRef();
    size_t count = 0;
    for (Function *caller : outsideCallers(parts, graph))
      count += callsInto(parts, *caller).size();
    return count;
  }

  /// The threads of a warp meet again after a loop of its own. In a loop that has taken the cycle
  /// in, each goes on alone as soon as its call returns, but all calls share one copy.
  /// Returns false if neither can be done.
  bool placeInOuterLoops(const InnerCycle &cycle, ArrayRef<Function *> callers,
                         const CallGraph &graph, PassContext &context) {
    uint64_t growth = 0;
    bool staysSmall = false;
    for (Function *caller : callers) {
      size_t copies = callsInto(cycle.members, *caller).size() * countEntries(*caller, graph);
      growth += copies * cycle.size;
      // The unrolled levels of a tree have no loop for another to lie in.
      staysSmall |= llvm::any_of(*partsOf_.at(caller), [](const Function *part) {
        return part->walksTree || usesHeap(*part);
      });
    }
    if (growth <= innerRoom_ + cycle.size && !staysSmall) {
      innerRoom_ -= growth - std::min(growth, cycle.size);
      llvm::SetVector<Function *> outer;
      for (Function *caller : callers) {
        expander_->addInnerCycle(*caller, cycle);
        outer.insert(&nameOf(partsOf_.at(caller)->getArrayRef()));
      }
      for (Function *name : outer)
        context.remark(locateFunction(nameOf(cycle.members)),
                       "the recursion through " + quotedName(nameOf(cycle.members)) +
                           " became a loop inside that of " + quotedName(*name));
      return true;
    }
    if (!canBeTakenIn(cycle.loop->members))
      return false;
    for (Function *caller : callers)
      partsOf_.at(caller)->insert(cycle.loop->members.begin(), cycle.loop->members.end());
    return true;
  }

  void plan(ArrayRef<Function *> members, const CallGraph &graph, const CallPaths &paths,
            const CallEffects &effects, PassContext &context) {
    ArrayRef<Function *> parts = partsOf_.at(members.front())->getArrayRef();
    Plan &plan =
        plans_.emplace_back(LoopParts{parts, PointerPassing(parts, effects, context.analyses()),
                                      needsLockstep(parts, paths, context.analyses())});
    uint64_t size = 0;
    for (Function *part : parts) {
      size += codeSize(*part);
      for (const InnerCycle &inner : expander_->innerCyclesOf(*part))
        size += inner.size;
    }
    auto hasFrames = [&](const CallSite &call) {
      auto [known, isNew] = plan.needsFrames.try_emplace(plan.passing.waysFor(call));
      if (isNew)
        known->second = expander_->needsFrames(plan, known->first);
      return known->second;
    };

    // A loop with frames has to lie in a kernel, as the loop of its caller's cycle will.
    auto callers = outsideCallers(members, graph).takeVector();
    auto isInCycle = [&](Function *caller) { return partsOf_.contains(caller); };
    auto inCycles = llvm::to_vector(llvm::make_filter_range(callers, isInCycle));
    auto callsWithFrames = [&](Function *caller) {
      return llvm::any_of(callsInto(members, *caller), hasFrames);
    };
    if (llvm::any_of(inCycles, callsWithFrames) &&
        placeInOuterLoops({members, &plan, size}, inCycles, graph, context))
      llvm::erase_if(callers, isInCycle);

    for (Function *caller : callers) {
      std::vector<CallSite> calls = callsInto(members, *caller);
      uint64_t growth = size * calls.size();
      uint64_t &room = usesHeap(*caller) ? setUpRoom_ : room_;
      bool isInPlace = !graph.isRecursive(*caller) && calls.size() <= maxCopiesInPlace &&
                       growth <= std::min(maxCallerGrowth, room);
      // ptxas 13.0 mistreats a function that uses alloca: it may spill through the frame pointer
      // before it has set that, or return with another value in the stack pointer. A kernel has
      // neither a prologue nor an epilogue.
      bool mustBeInKernel = llvm::any_of(calls, hasFrames);
      if (mustBeInKernel)
        isInPlace = caller->isKernel && growth <= room;
      if (mustBeInKernel && !isInPlace) {
        for (const CallSite &call : calls)
          context.remark(
              call.instruction(),
              "the recursion through " + quotedName(nameOf(members)) + " keeps its calls: " +
                  (caller->isKernel ? "the module has no room for more copies of its loop"
                                    : "its loop must lie in a kernel, and " + quotedName(*caller) +
                                          " was not inlined"));
        continue;
      }
      room -= isInPlace ? growth : 0;
      bool mayUnroll =
          isInPlace && caller->isKernel && !usesHeap(*caller) && calls.size() <= maxUnrolledCopies;
      for (const CallSite &call : calls)
        plan.entries.push_back({&call.instruction(), plan.passing.waysFor(call), isInPlace,
                                mayUnroll && call.directCallee()->walksTree});
    }
  }

  void apply(const Plan &plan, PassContext &context) {
    auto expand = [&](Instruction &call, const PointerPassing::Ways &ways, bool unrolls) {
      Function &function = call.parent()->parent();
      uint64_t frame = expander_->expand(plan, call, ways, unrolls);
      function.loopFrameBytes = std::max<uint64_t>(function.loopFrameBytes, frame);
      edited_.insert(&function);
      return frame;
    };

    std::map<std::pair<Function *, PointerPassing::Ways>, std::pair<Function *, uint64_t>> loops;
    llvm::SmallDenseSet<uint32_t> explained;
    for (const auto &[call, ways, isInPlace, unrolls] : plan.entries) {
      Location place =
          context.wantsRemarks() ? plan.members[0]->module().locate(*call) : Location();
      uint32_t origin = call->sourceOffset();
      uint64_t frame = 0;
      if (isInPlace) {
        frame = expand(*call, ways, unrolls);
      } else {
        Function *root = CallSite(*call).directCallee();
        if (loops.size() >= maxVariants && !loops.contains({root, ways}))
          continue;
        auto &loop = loops[{root, ways}];
        if (!loop.first) {
          Forwarder shell = addForwarder("__ptxopt_recursion", CallSite(*call));
          loop = {&shell.function, expand(shell.call, ways, /*unrolls=*/false)};
        }
        std::tie(CallSite::calleeOf(*call), frame) = loop;
      }
      if (explained.insert(origin).second)
        context.remark(place, "the recursion through " + quotedName(nameOf(plan.members)) +
                                  " became a loop, with at most " + Twine(frame) +
                                  " bytes of stack for each level");
    }
  }

  /// How much more the module may grow by loops in place. Code that builds objects has room of its
  /// own, so that it leaves enough for the code that uses them.
  uint64_t room_ = 4 * maxCallerGrowth, setUpRoom_ = maxCallerGrowth;
  uint64_t innerRoom_ = 2 * maxCallerGrowth;
  std::deque<Plan> plans_;
  std::optional<LoopExpander> expander_;
  std::deque<Parts> parts_;
  /// For each member of a cycle.
  llvm::DenseMap<Function *, Parts *> partsOf_;
  llvm::SetVector<Function *> edited_;
  /// Among the functions that can run.
  llvm::DenseMap<Function *, SmallVector<Function *>> callersOf_;
};

} // namespace

std::unique_ptr<Pass> createFlattenRecursionPass(PassOptions &) {
  return std::make_unique<FlattenRecursion>();
}

} // namespace ptxopt
