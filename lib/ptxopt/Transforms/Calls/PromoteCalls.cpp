// promote-calls: gives each indirect call a direct call for each function that it can
// reach (see Utils/Promotion.h).
//
// In an open world the indirect call stays as the last resort. In a closed one the
// functions are all there are, and any other pointer traps.
//
// Options:
//   max-guards=N   Leave a call with more targets than this, unless number-functions
//                  can later turn its tests into a jump table.
//   max-vtables=N  Test the vtable pointer only if it has at most this many values.

#include "ptxopt/Analysis/Memory.h"
#include "ptxopt/Analysis/Vtables.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"
#include "ptxopt/Transforms/Calls/Numbering.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

#include "llvm/ADT/StringExtras.h"

namespace ptxopt {
namespace {

/// A module gets at most about this many direct calls from sets that are over max-guards.
constexpr size_t maxLargeSetTargets = 100000;

/// Threads that reach one function by different tests would enter it apart. In an open
/// world, a class of another module may inherit any function.
bool splitsConvergentCall(const CalleeSet &set, const CallGraph &graph, bool isClosedWorld) {
  llvm::SmallDenseSet<Function *> seen;
  return llvm::any_of(set.vtableCases, [&](const CalleeSet::VtableCase &known) {
    bool isShared = !seen.insert(known.function).second || !graph.isOnlyVirtual(*known.function);
    return (isShared || !isClosedWorld) && graph.isConvergent(*known.function);
  });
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

class PromoteCalls final : public Pass {
public:
  explicit PromoteCalls(PassOptions &options)
      : maxGuards_(options.takeNumber("max-guards", 16)),
        maxVtables_(options.takeNumber("max-vtables", 8)) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    std::vector<const CallSite *> calls = prepareIndirectCalls(module, context.analyses());
    if (calls.empty())
      return Changed::Nothing;

    // portable-calls leaves no call indirect.
    if (context.isInPipeline("portable-calls"))
      maxGuards_ = ~0U;
    mayNumber_ = !whyNotNumber(module, context);
    for (const CallSite *call : calls)
      plan(*call, context);

    for (auto &[promotion, obstacle] : plans_) {
      if (obstacle.empty())
        obstacle = whyTooMany(promotion.functions.size());
      if (obstacle.empty())
        explain(promotion, context);
      else
        context.remark(*promotion.call, "call left indirect: " + obstacle);
    }
    // From the last, so that splitting a block moves each instruction only once.
    for (auto &[promotion, obstacle] : llvm::reverse(plans_))
      if (obstacle.empty())
        promote(promotion);
    return Changed::Everything;
  }

private:
  std::string whyTooMany(size_t targets) const {
    if (targets <= maxGuards_ || mayNumber_)
      return {};
    return "it has " + std::to_string(targets) +
           " possible targets, which would be tested one by one";
  }

  void plan(const CallSite &call, PassContext &context) {
    Instruction &instruction = call.instruction();
    Function &caller = instruction.parent()->parent();
    auto &[promotion, obstacle] = plans_.emplace_back();
    promotion.call = &instruction;
    if (!canPromote(call)) {
      obstacle = "it passes its values in an unusual way";
      mayNumber_ = false;
      return;
    }
    if (context.world().keepsFrameSmall(caller)) {
      obstacle = "its function is recursive, and the tests would enlarge its stack frame";
      mayNumber_ = false;
      return;
    }
    CalleeSet set = context.get<CalleeSets>(caller.module()).of(call, context.world().isClosed);
    bool isComplete = context.world().isClosed || set.basis == CalleeSet::Basis::Values;
    if (set.functions.empty() && !isComplete) {
      obstacle = "no function of this module fits it";
      return;
    }

    if (set.functions.size() > maxGuards_)
      largeSetTargets_ += set.functions.size();
    mayNumber_ &= largeSetTargets_ <= maxLargeSetTargets;
    obstacle = whyTooMany(set.functions.size());
    if (!obstacle.empty())
      return;

    promotion.keepsIndirectCall = !isComplete;
    // A recursive function must stay small, since each register that it saves costs stack.
    bool mayRecurse = llvm::is_contained(set.functions, &caller);
    // The slots of a host vtable are so slow to load that a test of it always pays.
    if (set.vtableCases.size() > maxVtables_ || mayRecurse)
      llvm::erase_if(set.vtableCases, [](const CalleeSet::VtableCase &known) {
        return !known.addressPoint.base->name().starts_with(twinVtablePrefix);
      });
    if (!set.vtableCases.empty() &&
        !splitsConvergentCall(set, context.get<CallGraph>(caller.module()),
                              context.world().isClosed)) {
      const auto &values = context.get<Values>(caller);
      Instruction &load = *set.virtualCall->slotLoad;
      promotion.virtualCall = set.virtualCall;
      promotion.vtableCases = std::move(set.vtableCases);
      promotion.canDelaySlotLoad =
          !mayClobberBetween(load, instruction, locationOf(load, values), values);
    }
    promotion.functions = std::move(set.functions);
  }

  static void explain(const Promotion &promotion, PassContext &context) {
    if (!context.wantsRemarks())
      return;
    if (promotion.functions.empty())
      return context.remark(*promotion.call, "call replaced with a trap: no function fits it");
    std::string text = "call promoted to " + listNames(promotion.functions);
    if (!promotion.vtableCases.empty())
      text += ", dispatching on the vtable pointer";
    if (promotion.keepsIndirectCall)
      text += "; it stays indirect for other modules' functions";
    context.remark(*promotion.call, text);
  }

  unsigned maxGuards_;
  unsigned maxVtables_;
  /// For each indirect call, with the reason to leave it if there is one.
  std::vector<std::pair<Promotion, std::string>> plans_;
  bool mayNumber_ = false;
  size_t largeSetTargets_ = 0;
};

} // namespace

std::unique_ptr<Pass> createPromoteCallsPass(PassOptions &options) {
  return std::make_unique<PromoteCalls>(options);
}

} // namespace ptxopt
