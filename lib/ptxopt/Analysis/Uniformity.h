// Which values are the same in all threads.

#pragma once

#include "ptxopt/Analysis/DefUse.h"

namespace ptxopt {

class Uniformity {
public:
  Uniformity(Function &function, AnalysisManager &analyses);

  /// Whether every thread of the grid surely computes the same value.
  bool isUniform(const Register &reg) const { return isUniform_[reg.id()]; }
  /// Whether the threads of a warp probably do. This ignores that they may take
  /// different branches, so it can only guide a choice between two correct forms.
  bool isLikelyUniform(const Register &reg) const { return !isVarying_[reg.id()]; }

private:
  void proveUniform(const Function &function, const ControlFlow &flow, const DefUse &defUse);
  void spreadVariation(Function &function, const DefUse &defUse);

  std::vector<bool> isUniform_;
  std::vector<bool> isVarying_;
};

} // namespace ptxopt
