// The natural loops of a function.

#pragma once

#include "ptxopt/Analysis/DefUse.h"

#include <deque>

namespace ptxopt {

struct Loop {
  BasicBlock *header;
  Loop *parent = nullptr;
  /// In reverse post-order, with those of inner loops.
  std::vector<BasicBlock *> blocks = {};
};

/// A cycle with several entries is not a loop here.
class Loops {
public:
  static constexpr bool dependsOnlyOnEdges = true;

  Loops(Function &function, AnalysisManager &analyses);

  /// Null if the block is in no loop.
  Loop *innermost(const BasicBlock &block) const { return innermost_[block.id()]; }
  bool contains(const Loop &loop, const BasicBlock &block) const;
  /// Whether the symbol is not a register, or a value that is computed before the loop.
  bool isInvariant(const Loop &loop, const Symbol &symbol, const DefUse &defUse) const;
  /// Whether each iteration reaches the block, before the loop can end. It goes through the loop.
  bool alwaysRuns(const Loop &loop, const BasicBlock &block, const ControlFlow &flow) const {
    return flow.dominates(block, lastThatAlwaysRuns(loop, flow, /*ignoresTraps=*/false));
  }
  /// The others of which that holds are its dominators. With `ignoresTraps`, a way out to a block
  /// that does nothing but trap does not count.
  BasicBlock &lastThatAlwaysRuns(const Loop &loop, const ControlFlow &flow,
                                 bool ignoresTraps) const;

private:
  std::deque<Loop> loops_;
  std::vector<Loop *> innermost_;
};

} // namespace ptxopt
