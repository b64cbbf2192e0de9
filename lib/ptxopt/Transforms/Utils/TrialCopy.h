#pragma once

#include "ptxopt/IR/Clone.h"
#include "ptxopt/Pass/AnalysisManager.h"

namespace ptxopt {

/// A copy of a function to try edits on. It is part of the module for as long as this lasts.
class TrialCopy {
public:
  TrialCopy(Function &original, AnalysisManager &analyses)
      : function(
            cast<Function>(*cloneSymbols(original.module(), &original, "__ptxopt_trial").front())),
        analyses_(analyses) {
    analyses_.invalidate(function, Changed::Everything);
  }
  TrialCopy(const TrialCopy &) = delete;
  TrialCopy &operator=(const TrialCopy &) = delete;
  ~TrialCopy() {
    analyses_.invalidate(function, Changed::Everything);
    function.module().eraseSymbols([&](Symbol &symbol) { return &symbol == &function; });
  }

  Function &function;

private:
  AnalysisManager &analyses_;
};

} // namespace ptxopt
