// The loop over a plan.

#pragma once

#include "ptxopt/Driver/Planner.h"

namespace ptxopt {

/// Calls `run` for each of the plan's actions in the phase, up to the first that fails.
Error runPhase(const BuildPlan &plan, Phase phase, function_ref<Error(Action)> run);

/// The result for an action that the planner never puts in that phase.
Error misplaced(Action action);

} // namespace ptxopt
