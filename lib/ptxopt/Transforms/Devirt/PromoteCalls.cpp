// promote-calls: gives each indirect call a direct call for each function that it can
// reach (see Utils/Promotion.h).
//
// In an open world the indirect call stays as the last resort. In a closed one the
// functions are all there are, and any other pointer traps.
//
// Calls with the same targets share one function that holds the tests, a dispatcher, where their
// copies would be too many, or where they lead into a recursion that will be flattened. Such a call
// tests only for its likely targets itself.
//
// Options:
//   max-guards=N   Leave a call with more targets than this, unless its tests can later
//                  become a jump table.
//   max-vtables=N  Test the vtable pointer one by one only if it has at most this many values.
//   max-copies=N   The size of a set of targets, times its calls, past which those may share.
//   own-classes    Only the calls on `this` that seem to lead into a recursion, and that the
//                  caller's own classes narrow (see OwnClasses.h).

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Analysis/VirtualBases.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Transforms/Devirt/CrowdedCalls.h"
#include "ptxopt/Transforms/Devirt/Numbering.h"
#include "ptxopt/Transforms/Devirt/OwnClasses.h"
#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/CaseBudget.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"
#include "ptxopt/Transforms/Utils/JumpTable.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

#include "llvm/ADT/StringExtras.h"

#include <map>
#include <set>

namespace ptxopt {
namespace {

/// A set of up to this many targets is tested at each of its calls, while there is room.
constexpr size_t smallSet = 16;
/// How much the calls inside a recursion may copy of its leaves. Each way into the recursion copies
/// them all again.
constexpr size_t maxLeafCopies = 1000;

/// Threads that reach one function by different tests would enter it apart. In an open
/// world, a class of another module may inherit any function.
bool splitsConvergentCall(const CalleeSet &set, const CallGraph &graph, const Cycles &cycles,
                          bool isClosedWorld) {
  llvm::SmallDenseSet<Function *> seen;
  return llvm::any_of(set.vtableCases, [&](const CalleeSet::VtableCase &known) {
    bool isShared = !seen.insert(known.function).second ||
                    llvm::is_contained(set.withoutVtableCase, known.function);
    return (isShared || !isClosedWorld) && graph.isConvergent(*known.function) &&
           !cycles.isIndependent(*known.function);
  });
}

std::optional<StringRef> whyNotPromote(const CallSite &call, const PassContext &context) {
  if (!canPromote(call))
    return "it passes its values in an unusual way";
  if (context.world().keepsFrameSmall(call.instruction().parent()->parent()))
    return "its function is recursive, and the tests would enlarge its stack frame";
  return std::nullopt;
}

bool isOfHost(const CalleeSet::VtableCase &known) {
  return known.addressPoint.base->name().starts_with(twinVtablePrefix);
}

std::string listNames(ArrayRef<Function *> functions) {
  constexpr size_t shown = 4;
  std::string names = llvm::join(
      llvm::map_range(functions.take_front(shown),
                      [](Function *function) { return "'" + demangle(function->name()) + "'"; }),
      ", ");
  if (functions.size() > shown)
    names += " and " + std::to_string(functions.size() - shown) + " more";
  return names;
}

/// All that a dispatch tests. Calls with the same targets may still expect different classes.
struct Tests {
  /// Only if vtables are tested.
  std::optional<int64_t> slot;
  std::set<const Function *> functions;
  std::set<std::pair<const Symbol *, int64_t>> vtables;

  auto operator<=>(const Tests &) const = default;
};

class PromoteCalls final : public Pass {
public:
  explicit PromoteCalls(PassOptions &options)
      : maxGuards_(options.takeNumber("max-guards", 16)),
        maxVtables_(options.takeNumber("max-vtables", 8)),
        maxCopies_(options.takeNumber("max-copies", CaseBudget::usualSize)),
        isForOwnClasses_(options.takeFlag("own-classes")) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    if (!context.get<CallGraph>(module).hasIndirectCalls())
      return Changed::Nothing;
    Cycles cycles(module, context);
    std::vector<const CallSite *> calls = prepareIndirectCalls(module, context.analyses());

    // portable-calls leaves no call indirect.
    if (context.needs().hostAddresses)
      maxGuards_ = ~0U;
    // portable-calls knows the read of a virtual base's offset by the slot load that it leads to.
    const HostProgram *host = context.world().host;
    keepsSlotLoads_ = context.needs().hostAddresses && (!host || host->hasVirtualBases()) &&
                      llvm::any_of(calls, [&](const CallSite *call) {
                        return readsOffsets(call->instruction().parent()->parent(), context);
                      });
    mayNumber_ = !whyNotNumber(module, context) && llvm::all_of(calls, [&](const CallSite *call) {
      return !whyNotPromote(*call, context);
    });
    if (context.world().isClosed)
      sizes_.emplace(module, context.analyses());
    if (sizes_ && context.needs().directCalls && !isForOwnClasses_)
      crowded_ = findCrowdedCalls(calls, *sizes_, cycles, context);
    for (const CallSite *call : calls)
      plan(*call, cycles, context);
    for (Plan &plan : plans_)
      if (plan.shared && (plan.entersCycle || plan.isCrowded ||
                          (plan.shared->calls > 1 && plan.shared->copies > maxCopies_)))
        useDispatcher(plan, cycles, context);

    // From the last, so that splitting a block moves each instruction only once.
    for (const Plan &plan : llvm::reverse(plans_))
      promote(plan.promotion);
    return Changed::Everything;
  }

private:
  /// What the calls with one set of targets have in common.
  struct Shared {
    size_t calls = 0, copies = 0;
    /// The size of the likely targets of those calls that lie inside the recursion.
    size_t leafCopies = 0;
    Function *dispatcher = nullptr;
  };

  struct Plan {
    Promotion promotion;
    /// Null if the call cannot use a dispatcher.
    Shared *shared = nullptr;
    bool entersCycle = false, staysInCycle = false, walksTree = false, isCrowded = false;
    /// The targets that it tests itself if it does use one.
    llvm::SmallDenseSet<Function *, 4> likely = {};
  };

  void plan(const CallSite &call, const Cycles &cycles, PassContext &context) {
    Instruction &instruction = call.instruction();
    Function &caller = instruction.parent()->parent();
    auto leave = [&](const Twine &why) {
      if (!isForOwnClasses_)
        context.remark(instruction, "call left indirect: " + why);
    };
    if (std::optional<StringRef> reason = whyNotPromote(call, context))
      return leave(*reason);
    bool isClosed = context.world().isClosed;
    CalleeSet set = context.get<CalleeSets>(caller.module()).of(call, isClosed);
    auto entersCycle = [&] {
      return llvm::any_of(set.functions, [&](auto *each) { return cycles.contains(*each); });
    };
    if (isForOwnClasses_ && !entersCycle())
      return;
    if (!keepOwnClasses(set, caller, context) && isForOwnClasses_)
      return;
    bool isComplete = isClosed || set.basis == CalleeSet::Basis::Values;
    if (set.functions.empty() && !isComplete)
      return leave("no function of this module fits it; optimize the whole program, at its link");
    if (set.functions.size() > maxGuards_ && !mayNumber_)
      return leave(
          "it has " + Twine(set.functions.size()) +
          " possible targets, which would be tested one by one; a jump table needs function "
          "numbers, and " +
          whyNotNumber(caller.module(), context).value_or("another call stays indirect"));
    if (!isComplete && !context.needs().hostAddresses && !budget_.admit(caller, set.functions))
      return leave("the module has too many calls for each to have its own tests; optimize the "
                   "whole program, at its link");
    if (!context.needs().hostAddresses && !context.mayChange(instruction))
      return leave("it is past -opt-bisect-limit");

    Plan &plan = plans_.emplace_back();
    plan.entersCycle = entersCycle();
    plan.staysInCycle =
        llvm::any_of(set.functions, [&](auto *each) { return cycles.areTogether(caller, *each); });
    // Each of its unrolled levels has one copy of the leaves.
    plan.walksTree =
        llvm::any_of(set.functions, [&](auto *each) { return cycles.isInEvaluatedTree(*each); });
    if (!plan.walksTree && (!plan.entersCycle || !cycles.isSetUp(caller)))
      findLikely(plan, call, set, context);
    bool testsAllVtables = chooseVtableCases(set, caller, cycles, context);
    std::vector<Function *> targets = set.functions;
    if (testsAllVtables && ownsAllVtables(context.world()) && !keepsSlotLoads_)
      set.functions = set.withoutVtableCase;
    plan.promotion = planPromotion(call, std::move(set), context.analyses());
    plan.promotion.keepsIndirectCall = !isComplete;
    explain(plan.promotion, targets, context);

    if (!isComplete || !canForward(call))
      return;
    bool isSmall = targets.size() <= smallSet;
    plan.isCrowded = crowded_.contains(&call);
    bool lacksRoom =
        plan.isCrowded || (isSmall && !plan.staysInCycle && !budget_.admit(caller, targets));
    if (lacksRoom)
      plan.likely.clear();
    if (lacksRoom || !isSmall || plan.entersCycle)
      share(plan, targets, cycles);
  }

  /// False for a function that has been searched before.
  bool readsOffsets(Function &function, PassContext &context) {
    return searched_.insert(&function).second &&
           !findOffsetLoads(function, context.analyses()).empty();
  }

  /// Leaves in the set the vtables to test. Returns whether those are all that it had.
  bool chooseVtableCases(CalleeSet &set, Function &caller, const Cycles &cycles,
                         PassContext &context) const {
    const World &world = context.world();
    if (splitsConvergentCall(set, context.get<CallGraph>(caller.module()), cycles, world.isClosed))
      set.vtableCases.clear();
    size_t count = set.vtableCases.size();
    if (count > maxVtables_)
      std::ranges::stable_partition(set.vtableCases, std::not_fn(isOfHost));
    bool getsTable = ownsAllVtables(world) && hasJumpTables(caller.module());
    // A recursive function must stay small, since each register that it saves costs stack.
    bool staysRecursive = !cycles.contains(caller) && llvm::is_contained(set.functions, &caller);
    // The slots of a host vtable are so slow to load that a test of it always pays.
    if ((count > maxVtables_ && !getsTable) || staysRecursive)
      llvm::erase_if(set.vtableCases, std::not_fn(isOfHost));
    return count && set.vtableCases.size() == count;
  }

  static void findLikely(Plan &plan, const CallSite &call, const CalleeSet &set,
                         PassContext &context) {
    constexpr size_t mostOwn = 4;
    BasicBlock &block = *call.instruction().parent();
    // A tree's calls share one copy of the leaves, which its threads then run together.
    bool isInTree = plan.staysInCycle && !context.get<Loops>(block.parent()).innermost(block);
    if (set.functions.size() <= smallSet && !isInTree)
      plan.likely.insert(set.functions.begin(), set.functions.end());
    else if (set.casesOfCaller <= mostOwn)
      for (const CalleeSet::VtableCase &own :
           ArrayRef(set.vtableCases).take_front(set.casesOfCaller))
        plan.likely.insert(own.function);
  }

  void share(Plan &plan, const std::vector<Function *> &targets, const Cycles &cycles) {
    const Promotion &promotion = plan.promotion;
    std::optional<int64_t> slot;
    if (!promotion.vtableCases.empty()) {
      // A dispatcher that is given the vtable pointer loads the slot at the time of the call.
      if (!promotion.functions.empty() && !promotion.canDelaySlotLoad) {
        plan.promotion.vtableCases.clear();
        plan.promotion.functions = targets;
      } else {
        slot = promotion.virtualCall->slotOffset;
      }
    }
    Tests tests{slot, {promotion.functions.begin(), promotion.functions.end()}, {}};
    for (const CalleeSet::VtableCase &known : promotion.vtableCases)
      tests.vtables.emplace(known.addressPoint.base, known.addressPoint.offset);
    plan.shared = &shared_[std::move(tests)];
    plan.shared->copies += budget_.sizeOf(targets);
    ++plan.shared->calls;
    for (Function *target : plan.likely)
      if (plan.staysInCycle && !cycles.contains(*target))
        plan.shared->leafCopies += sizes_->of(target);
  }

  /// Whether an evaluation meets each class of leaf more often than each class of inner node. For
  /// each inner node a tree has one leaf fewer than that node has children.
  static bool meetsLeavesMost(ArrayRef<CalleeSet::VtableCase> classes, const Cycles &cycles) {
    size_t leafClasses = 0, leaves = 0;
    for (const CalleeSet::VtableCase &known : classes)
      if (std::optional<Cycles::Shape> shape = cycles.shapeOf(*known.function))
        leaves += shape == Cycles::Shape::Container ? 2 : shape == Cycles::Shape::Fork;
      else
        ++leafClasses;
    return leaves > leafClasses;
  }

  /// A search of a tree meets its inner nodes more often than any one kind of leaf.
  static Promotion withLikelyClassesFirst(const Plan &plan, const Cycles &cycles) {
    Promotion promotion = plan.promotion;
    auto isLeaf = [&](const auto &known) { return !cycles.contains(*known.function); };
    std::ranges::stable_sort(promotion.vtableCases, std::greater(), [&](const auto &known) {
      return isLeaf(known) ? 0 : 1 + countIndirectCalls(*known.function);
    });
    if (plan.walksTree && meetsLeavesMost(promotion.vtableCases, cycles))
      std::ranges::stable_partition(promotion.vtableCases, isLeaf);
    return promotion;
  }

  static void useDispatcher(Plan &plan, const Cycles &cycles, PassContext &context) {
    Promotion &promotion = plan.promotion;
    if (!plan.shared->dispatcher)
      plan.shared->dispatcher = &addDispatcher(withLikelyClassesFirst(plan, cycles));
    else if (HostProgram *host = context.world().host)
      host->noteFurtherCall(plan.shared->dispatcher->sourceOffset, promotion.call->sourceOffset());
    plan.shared->dispatcher->walksTree = plan.walksTree;
    plan.shared->dispatcher->staysShared |= plan.isCrowded;
    promotion.dispatchRest(*plan.shared->dispatcher);
    if (plan.staysInCycle && plan.shared->leafCopies > maxLeafCopies)
      plan.likely.clear();
    promotion.keepOnly([&](Function &target) {
      return plan.likely.contains(&target) && !cycles.contains(target);
    });
    if (plan.isCrowded)
      context.remark(
          *promotion.call,
          "its targets are shared with other calls, since their copies would not fit the "
          "instruction cache; '#pragma unroll 1' on the loops around it would lift that");
    else if (!plan.entersCycle)
      context.remark(*promotion.call, "its tests are shared with other calls, and not copied here: "
                                      "the module has too many calls of so many targets");
  }

  static void explain(const Promotion &promotion, ArrayRef<Function *> targets,
                      PassContext &context) {
    if (!context.wantsRemarks())
      return;
    if (targets.empty())
      return context.remark(*promotion.call, "call replaced with a trap: no function fits it");
    std::string text = "call promoted to " + listNames(targets);
    if (!promotion.vtableCases.empty())
      text += ", dispatching on the vtable pointer";
    if (promotion.keepsIndirectCall)
      text += "; it stays indirect for other modules' functions";
    context.remark(*promotion.call, text);
  }

  unsigned maxGuards_;
  unsigned maxVtables_;
  unsigned maxCopies_;
  bool isForOwnClasses_;
  bool mayNumber_ = false, keepsSlotLoads_ = false;
  llvm::DenseSet<const Function *> searched_;
  std::vector<Plan> plans_;
  llvm::DenseSet<const CallSite *> crowded_;
  /// In a closed world, the only one that has cycles.
  std::optional<CaseSizes> sizes_;
  CaseBudget budget_{maxCopies_};
  std::map<Tests, Shared> shared_;
};

} // namespace

std::unique_ptr<Pass> createPromoteCallsPass(PassOptions &options) {
  return std::make_unique<PromoteCalls>(options);
}

} // namespace ptxopt
