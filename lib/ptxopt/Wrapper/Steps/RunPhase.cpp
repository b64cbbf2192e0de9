#include "ptxopt/Wrapper/Steps/RunPhase.h"

#include "ptxopt/Toolchain/Trace.h"

namespace ptxopt {

Error runPhase(const BuildPlan &plan, Phase phase, function_ref<Error(Action)> run) {
  for (BuildStep step : plan.steps) {
    if (step.phase != phase)
      continue;
    traceStep(step.describe());
    if (Error error = run(step.action))
      return error;
  }
  return Error::success();
}

Error misplaced(Action action) {
  return makeError("the plan has action " + Twine(int(action)) + " in a phase that cannot run it");
}

} // namespace ptxopt
