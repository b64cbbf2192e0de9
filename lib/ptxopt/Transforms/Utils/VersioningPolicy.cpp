#include "ptxopt/Transforms/Utils/VersioningPolicy.h"

#include "ptxopt/Transforms/Utils/FunctionPass.h"

namespace ptxopt {

VersioningPlanner::Limits::Limits(PassOptions &options)
    : region(options.takeNumber("max-size", 3000)),
      function(options.takeNumber("max-growth", 12000)),
      shared(options.takeNumber("max-shared", 12)) {}

VersioningPlanner::VersioningPlanner(Function &function, PassContext &context,
                                     const CallGraph &graph, Limits limits)
    : function_(function), context_(context), graph_(graph), limits_(limits) {}

unsigned VersioningPlanner::consider(Region region, ArrayRef<const Dispatch *> dispatches,
                                     Register &sample) {
  // This also bounds the time that a hopeless plan takes.
  constexpr size_t maxBlockVersions = 16384;
  if (region.blocks.size() * region.constants.size() > maxBlockVersions ||
      !llvm::all_of(region.blocks, [&](const BasicBlock *block) { return isFree(*block); }))
    return 0;

  Versioning plan(std::move(region), context_.get<ControlFlow>(function_),
                  context_.get<Values>(function_), graph_, context_.world().isClosed);
  unsigned removed = 0, removedCases = 0;
  for (const Dispatch *dispatch : dispatches)
    if (plan.resolves(dispatch->head())) {
      ++removed;
      removedCases += dispatch->countCases();
    }
  unsigned size = plan.region().isLoop ? plan.growth() : plan.totalSize();
  if (!removed || (size > limits_.region && !plan.region().isWhole) ||
      spent_ + size > limits_.function)
    return 0;

  const auto &uniformity = context_.get<Uniformity>(function_);
  if (plan.needsUniformKey() && !(plan.region().key && uniformity.isUniform(*plan.region().key)))
    return 0;
  // Threads that differ would run the shared code one group after another. And outside
  // a loop, a few tests saved do not pay for long copies.
  bool isSharingFree =
      plan.region().isWhole || (plan.region().isLoop && uniformity.isLikelyUniform(sample));
  if (!isSharingFree && plan.sharedSize() > removed * limits_.shared)
    return 0;
  // Many classes that inherit a few functions would each get a turn of their own.
  unsigned newTurns = plan.region().constants.size() - plan.region().mostCases;
  if (!isSharingFree && !uniformity.isLikelyUniform(sample) &&
      plan.repeatedSize() + newTurns * limits_.shared > removedCases * limits_.shared)
    return 0;

  spent_ += size;
  claimed_.insert(plan.region().blocks.begin(), plan.region().blocks.end());
  accepted_.push_back(std::move(plan));
  return removed;
}

std::unique_ptr<Pass> makeVersioningPass(PassOptions &options, VersioningTransform transform) {
  // Copying code makes no function convergent, so one graph serves for the whole module.
  auto graph = std::make_shared<std::optional<CallGraph>>();
  VersioningPlanner::Limits limits(options);
  return makeFunctionPass(options, [=](Function &function, PassContext &context) {
    if (!*graph)
      graph->emplace(function.module(), context.analyses());
    VersioningPlanner planner(function, context, **graph, limits);
    return transform(function, context, planner);
  });
}

} // namespace ptxopt
