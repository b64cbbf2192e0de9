// unswitch-dispatch: moves a dispatch on a pointer that does not vary out of its
// loop, by making a copy of the loop for each target.
//
//   for (...) { x; switch (p) { A: a; B: b; } }
//     =>  switch (p) { A: for (...) { x; a; }  B: for (...) { x; b; } }
//
// See Utils/VersioningPolicy.h for the limits and the options.

#include "ptxopt/Analysis/Loops.h"
#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Utils/VersioningPolicy.h"

namespace ptxopt {
namespace {

class Unswitcher {
public:
  Unswitcher(Function &function, PassContext &context, VersioningPlanner &planner)
      : context_(context), planner_(planner), flow_(context.get<ControlFlow>(function)),
        loops_(context.get<Loops>(function)), defUse_(context.get<DefUse>(function)),
        values_(context.get<Values>(function)) {}

  Changed run() {
    std::vector<Dispatch> dispatches = findDispatches(flow_, values_);
    for (const Dispatch &dispatch : dispatches)
      for (Loop *loop = loops_.innermost(dispatch.head()); loop; loop = loop->parent)
        inLoop_[loop].push_back(&dispatch);

    for (const Dispatch &dispatch : dispatches) {
      SmallVector<Loop *> around;
      for (Loop *loop = loops_.innermost(dispatch.head()); loop; loop = loop->parent)
        around.push_back(loop);
      for (Loop *loop : llvm::reverse(around))
        if (planner_.isFree(dispatch.head()))
          consider(*loop, dispatch);
    }

    for (auto [plan, load] : llvm::zip(planner_.accepted(), loads_))
      plan.apply([key = plan.region().key, load](Builder &builder) {
        return key ? key
                   : builder.compute(load->mnemonic(), load->mnemonic().type(), addressOf(*load));
      });
    return changedIf(!loads_.empty());
  }

private:
  void consider(const Loop &loop, const Dispatch &dispatch) {
    Region region;
    region.isLoop = true;
    Instruction *load = values_.origin(&dispatch.key());
    if (loops_.isInvariant(loop, dispatch.key(), defUse_)) {
      region.key = &dispatch.key();
    } else {
      region.home = homeOf(dispatch.key(), values_);
      if (!region.home || !loops_.isInvariant(loop, *addressOf(*load).symbol(), defUse_) ||
          !loops_.alwaysRuns(loop, *load->parent(), flow_))
        return;
    }
    if (!tried_.insert({&loop, region.key ? region.key : region.home->base}).second)
      return;

    SmallVector<const Dispatch *> same;
    for (const Dispatch *other : inLoop_[&loop]) {
      auto home = homeOf(other->key(), values_);
      if (region.key ? &other->key() == region.key : home && home->isSameAs(*region.home)) {
        same.push_back(other);
        region.addConstants(*other);
      }
    }
    region.blocks = loop.blocks;
    if (!planner_.consider(std::move(region), same, dispatch.key()))
      return;
    loads_.push_back(load);
    context_.remark(*dispatch.head().terminator(), "dispatch moved out of its loop");
  }

  PassContext &context_;
  VersioningPlanner &planner_;
  const ControlFlow &flow_;
  const Loops &loops_;
  const DefUse &defUse_;
  const Values &values_;
  llvm::DenseMap<const Loop *, SmallVector<const Dispatch *>> inLoop_;
  llvm::DenseSet<std::pair<const Loop *, Symbol *>> tried_;
  /// What defines the pointer in each accepted region.
  SmallVector<Instruction *> loads_;
};

} // namespace

std::unique_ptr<Pass> createUnswitchDispatchPass(PassOptions &options) {
  return makeVersioningPass(
      options, [](Function &function, PassContext &context, VersioningPlanner &planner) {
        return Unswitcher(function, context, planner).run();
      });
}

} // namespace ptxopt
