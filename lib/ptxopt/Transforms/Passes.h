// The factories of the built-in passes.

#pragma once

#include "ptxopt/Pass/Pass.h"

namespace ptxopt {

#define PTXOPT_PASS(name, factory, ...) std::unique_ptr<Pass> factory(PassOptions &);
#include "ptxopt/Transforms/Passes.def"

} // namespace ptxopt
