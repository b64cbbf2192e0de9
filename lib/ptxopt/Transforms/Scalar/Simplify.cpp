// simplify: the clean-up that follows promotion, inlining and threading. Each
// transform opens work for the others, so they take turns.

#include "ptxopt/Transforms/Passes.h"
#include "ptxopt/Transforms/Scalar/Scalar.h"

namespace ptxopt {

Changed simplify(Function &function, PassContext &context) {
  // Real code settles in four to eight rounds. The bound keeps the cost linear on the rest.
  constexpr unsigned maxRounds = 12;
  Changed total = runOn(splitFrames, function, context);
  for (unsigned round = 0; round != maxRounds; ++round) {
    Changed changed = Changed::Nothing;
    for (auto *transform : {simplifyCfg, splitRegisters, propagate, removeDeadCode, promoteSlots,
                            reuseValues, propagateCases, threadBranches})
      changed |= runOn(transform, function, context);
    if (changed == Changed::Nothing)
      break;
    total |= changed;
  }
  return total;
}

std::unique_ptr<Pass> createSimplifyPass(PassOptions &options) {
  return makeFunctionPass(options, simplify);
}

} // namespace ptxopt
