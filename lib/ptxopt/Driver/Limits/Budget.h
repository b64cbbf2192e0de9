// Runs a pipeline so that a kernel that launched before still does. See
// docs/reference/pipelines.md.
//
// Only ptxas knows what a kernel needs. So the result is assembled, and if a kernel may have gone
// past a limit, so is the stock module. Then, until nothing is over:
//
// - a large frame that ptxas has put under a recursion becomes its function's own again;
// - a recursive function whose frame grew is built again with as few changes as can be;
// - a kernel that would allow smaller blocks has its registers capped;
// - a kernel whose recursions would have less room asks the driver for more stack.

#pragma once

#include "ptxopt/Driver/Rewrite.h"

namespace ptxopt {

using ModuleMaker = function_ref<Expected<std::unique_ptr<Module>>()>;

/// `remake` gives `module` again, as it was before the passes. `makeStock` gives the module that
/// nvcc would have built, whose kernels and functions have the same names.
Expected<RewrittenPtx> rewriteWithinBudget(std::unique_ptr<Module> module, ModuleMaker remake,
                                           ModuleMaker makeStock, const RewriteOptions &options,
                                           DiagnosticEngine &diagnostics);

/// The part of that which follows the passes.
Expected<RewrittenPtx> holdToBudget(std::unique_ptr<Module> module, ModuleMaker remake,
                                    ModuleMaker makeStock, const RewriteOptions &options,
                                    DiagnosticEngine &diagnostics);

/// A UsageError unless the user's `text` is the size of a block.
Error setMaxBlockSize(BudgetOptions &options, StringRef text);

} // namespace ptxopt
