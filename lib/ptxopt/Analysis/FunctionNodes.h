// What CallGraph and CallPaths are both made of.

#pragma once

#include "ptxopt/IR/Module.h"

#include <vector>

namespace ptxopt {

/// A node for each function, which its aliases share. The nodes never move.
template <class Node> class FunctionNodes {
public:
  explicit FunctionNodes(const Module &module) {
    for (Function *function : module.functions())
      if (!function->aliasee) {
        indices_[function] = nodes_.size();
        nodes_.emplace_back().function = function;
      }
  }

  Node &operator[](const Function &function) { return nodes_[indexOf(function)]; }
  const Node &operator[](const Function &function) const { return nodes_[indexOf(function)]; }

  /// In source order.
  auto begin() { return nodes_.begin(); }
  auto end() { return nodes_.end(); }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }

private:
  size_t indexOf(const Function &function) const {
    return indices_.at(function.aliasee ? function.aliasee : &function);
  }

  std::vector<Node> nodes_;
  llvm::DenseMap<const Function *, size_t> indices_;
};

/// The base of llvm::GraphTraits for a node that lists its `callees`.
template <class Node> struct CalleeTraits {
  using NodeRef = Node *;
  using ChildIteratorType = typename std::vector<NodeRef>::iterator;
  static NodeRef getEntryNode(NodeRef node) { return node; }
  // NOLINTBEGIN(readability-identifier-naming)
  static ChildIteratorType child_begin(NodeRef node) { return node->callees.begin(); }
  static ChildIteratorType child_end(NodeRef node) { return node->callees.end(); }
  // NOLINTEND(readability-identifier-naming)
};

} // namespace ptxopt
