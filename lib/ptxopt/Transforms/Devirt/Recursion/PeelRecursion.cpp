// peel-recursion: inlines the first level of a recursion through pointers, where that is likely
// to be the only one.
//
//   world->hit(ray);   =>   if (world is a List) for (item : world->items) item->hit(ray);
//                           else world->hit(ray);
//
// A list of surfaces is itself a surface, so the call graph has a cycle, though most scenes never
// take it. The calls stay indirect. promote-calls then gives each its classes that do not recurse,
// and one real call for the rest.

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Analysis/CodeSize.h"
#include "ptxopt/Transforms/Devirt/Recursion/Cycles.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"
#include "ptxopt/Transforms/Utils/Describe.h"
#include "ptxopt/Transforms/Utils/Forwarding.h"
#include "ptxopt/Transforms/Utils/Inlining.h"
#include "ptxopt/Transforms/Utils/Promotion.h"

namespace ptxopt {
namespace {

constexpr size_t maxTargets = 16;
/// The stack that the peeled levels may add to one caller. The levels below them need less.
constexpr uint64_t maxFrameGrowth = 128;
/// Each call in a peeled level gets its own copy of the recursion's loop. Past this size for a
/// caller's copies, they cost more in the instruction cache, and in ptxas, than peeling saves.
constexpr uint64_t maxLoopCopies = 1000;

/// A node of an octree loops over its children as a list does, but skips some.
std::optional<Cycles::Shape> peelingShapeOf(const Function &function, const Cycles &cycles) {
  std::optional<Cycles::Shape> shape = cycles.shapeOf(function);
  return shape == Cycles::Shape::Container && cycles.prunes(function) ? Cycles::Shape::Fork : shape;
}

class PeelRecursion final : public Pass {
public:
  explicit PeelRecursion(PassOptions &options)
      : maxSize_(options.takeNumber("max-size", 2400)),
        moduleRoom_(options.takeNumber("max-growth", 24000)) {}

  Expected<Changed> run(Module &module, PassContext &context) override {
    Cycles cycles(module, context);
    for (Function *function : module.definedFunctions())
      if (cycles.contains(*function) && context.mayChange(*function))
        runOn(simplify, *function, context);

    std::vector<Promotion> plans;
    for (const CallSite *call : prepareIndirectCalls(module, context.analyses()))
      if (canPromote(*call) && canForward(*call) &&
          !cycles.isSetUp(call->instruction().parent()->parent()))
        if (std::optional<Promotion> promotion = plan(*call, cycles, context);
            promotion && context.mayChange(call->instruction()))
          plans.push_back(std::move(*promotion));

    std::vector<Instruction *> calls;
    for (const Promotion &promotion : plans)
      llvm::append_range(calls, promote(promotion));
    CallInliner inliner(module);
    for (Instruction *call : calls)
      inliner.inlineCall(*call, *CallSite(*call).directCallee());
    return Changed::Everything;
  }

private:
  /// What peeling has added to a caller.
  struct Growth {
    uint64_t frame = 0, loopCopies = 0;
  };

  std::optional<Promotion> plan(const CallSite &call, const Cycles &cycles, PassContext &context) {
    Function &caller = call.instruction().parent()->parent();
    CalleeSet set = context.get<CalleeSets>(caller.module()).of(call, /*isClosedWorld=*/true);
    if (set.functions.size() > maxTargets)
      return std::nullopt;
    std::optional<Cycles::Shape> shape;
    unsigned leafSize = 0;
    for (Function *target : set.functions) {
      if (cycles.areTogether(caller, *target) || cycles.isInEvaluatedTree(*target))
        return std::nullopt;
      if (std::optional<Cycles::Shape> own = peelingShapeOf(*target, cycles))
        shape = std::min(*own, shape.value_or(*own));
      else
        leafSize += codeSize(*target);
    }
    // The first level of a tree is a small part of it.
    if (!shape || shape == Cycles::Shape::Fork)
      return std::nullopt;

    std::vector<Function *> peeled;
    unsigned room = std::min(maxSize_, moduleRoom_);
    for (Function *target : set.functions) {
      if (peelingShapeOf(*target, cycles) != shape)
        continue;
      unsigned size = codeSize(*target) + leafSize;
      Growth grown = growths_[&caller];
      grown.frame += localBytes(*target);
      grown.loopCopies += cycles.loopSize(*target) * countIndirectCalls(*target);
      bool isTooLarge = size > room || grown.loopCopies > maxLoopCopies;
      if (isTooLarge || grown.frame > (cycles.isRecursive(caller) ? 0 : maxFrameGrowth)) {
        context.remark(call.instruction(),
                       "the first level of " + quotedName(*target) + " is not peeled: " +
                           (isTooLarge ? "it is too large with the functions that it calls"
                                       : "its objects would enlarge the caller's stack frame"));
        continue;
      }
      context.remark(call.instruction(),
                     "the first level of " + quotedName(*target) + " is peeled");
      room -= size;
      moduleRoom_ -= size;
      growths_[&caller] = grown;
      peeled.push_back(target);
    }
    if (peeled.empty())
      return std::nullopt;

    Promotion promotion = planPromotion(call, std::move(set), context.analyses());
    promotion.keepOnly([&](Function &target) { return llvm::is_contained(peeled, &target); });
    return promotion;
  }

  unsigned maxSize_;
  unsigned moduleRoom_;
  llvm::DenseMap<Function *, Growth> growths_;
};

} // namespace

std::unique_ptr<Pass> createPeelRecursionPass(PassOptions &options) {
  return std::make_unique<PeelRecursion>(options);
}

} // namespace ptxopt
