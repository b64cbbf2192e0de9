// A function pass that knows what each call does.

#pragma once

#include "ptxopt/Analysis/CallEffects.h"
#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// As they were when the pass began. The graph's lists of calls go out of date.
struct ModuleCalls {
  CallGraph graph;
  CallEffects effects;
};

using CallAwareTransform = Changed (*)(Function &, PassContext &, const ModuleCalls &);

/// Like makeFunctionPass.
std::unique_ptr<Pass> makeCallAwarePass(PassOptions &options, CallAwareTransform transform);

} // namespace ptxopt
