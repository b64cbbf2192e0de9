// Which registers hold a value that is still needed, and how many at once.

#pragma once

#include "ptxopt/Analysis/DefUse.h"

#include "llvm/ADT/DenseMap.h"

namespace ptxopt {

/// Pressure is counted in the GPU's 32-bit registers. It is an estimate: ptxas
/// schedules and rematerializes as it likes.
class Liveness {
public:
  Liveness(Function &function, AnalysisManager &analyses);

  unsigned peakPressure() const { return peak_; }
  /// That of the values which must outlast a call.
  unsigned pressureAcross(const Instruction &call) const { return acrossCalls_.lookup(&call); }

private:
  void measure(BasicBlock &block, ArrayRef<Register *> liveOut);

  unsigned peak_ = 0;
  llvm::DenseMap<const Instruction *, unsigned> acrossCalls_;
};

} // namespace ptxopt
