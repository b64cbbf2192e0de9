#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

/// Edits one normalized function. The caller invalidates its analyses afterwards.
using FunctionTransform = std::function<Changed(Function &, PassContext &)>;

/// Runs a transform, and invalidates what it outdated.
Changed runOn(const FunctionTransform &transform, Function &function, PassContext &context);

/// A pass that applies a transform to each function. With the option `edited-only`
/// it skips those that no pass has edited, which thus keep their machine code.
std::unique_ptr<Pass> makeFunctionPass(PassOptions &options, FunctionTransform transform);

} // namespace ptxopt
