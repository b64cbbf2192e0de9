// What the targets of a call take as cases, once their own indirect calls have been inlined too.

#pragma once

#include "ptxopt/Analysis/CallPaths.h"

namespace ptxopt {

/// For a closed world. It lasts as long as the module's CallGraph.
class CaseSizes {
public:
  CaseSizes(Module &module, AnalysisManager &analyses)
      : paths_(module, analyses, /*isClosedWorld=*/true) {}

  const CallPaths &paths() const { return paths_; }
  uint64_t of(ArrayRef<Function *> targets);

private:
  uint64_t of(Function &target);

  CallPaths paths_;
  llvm::DenseMap<Function *, uint64_t> sizes_;
};

} // namespace ptxopt
