// The edges between a function's blocks, and which blocks dominate which.

#pragma once

#include "ptxopt/IR/Function.h"

namespace ptxopt {

class AnalysisManager;

/// Covers the blocks that the entry reaches. All others, and those made later, are unreachable.
class ControlFlow {
public:
  static constexpr bool dependsOnlyOnEdges = true;

  ControlFlow(Function &function, AnalysisManager &);

  /// The reachable blocks in reverse post-order, so each comes after its dominators.
  ArrayRef<BasicBlock *> order() const { return order_; }
  bool isReachable(const BasicBlock &block) const {
    return block.id() < nodes_.size() && node(block).position != unreachable;
  }
  /// The index in order().
  unsigned position(const BasicBlock &block) const { return node(block).position; }

  /// These list each block once.
  ArrayRef<BasicBlock *> predecessors(const BasicBlock &block) const {
    return node(block).predecessors;
  }
  ArrayRef<BasicBlock *> successors(const BasicBlock &block) const {
    return node(block).successors;
  }

  /// Null for the entry.
  BasicBlock *immediateDominator(const BasicBlock &block) const { return node(block).dominator; }
  /// The nearest block that dominates all of these, which must be reachable.
  BasicBlock &commonDominator(ArrayRef<BasicBlock *> blocks) const;
  /// In this order, the blocks that one dominates come right after it.
  unsigned treePosition(const BasicBlock &block) const { return node(block).treeIn; }
  /// A block dominates itself.
  bool dominates(const BasicBlock &a, const BasicBlock &b) const {
    return isReachable(a) && isReachable(b) && node(a).treeIn <= node(b).treeIn &&
           node(b).treeOut <= node(a).treeOut;
  }

private:
  static constexpr unsigned unreachable = ~0U;

  struct Node {
    unsigned position = unreachable;
    unsigned treeIn = 0;
    unsigned treeOut = 0;
    BasicBlock *dominator = nullptr;
    SmallVector<BasicBlock *, 2> predecessors;
    SmallVector<BasicBlock *, 2> successors;
  };

  const Node &node(const BasicBlock &block) const { return nodes_[block.id()]; }

  std::vector<Node> nodes_;
  std::vector<BasicBlock *> order_;
};

} // namespace ptxopt
