// Lets LLVM's graph algorithms walk a call graph.

#pragma once

#include <vector>

namespace ptxopt {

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
