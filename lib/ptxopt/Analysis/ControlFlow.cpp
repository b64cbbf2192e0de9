#include "ptxopt/Analysis/ControlFlow.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Support/GenericDomTreeConstruction.h"

namespace ptxopt {
namespace {

struct Graph;

/// A block as LLVM's graph algorithms want to see it.
struct Vertex {
  Graph *graph = nullptr;
  BasicBlock *block = nullptr;
  SmallVector<Vertex *, 2> successors;
  SmallVector<Vertex *, 2> predecessors;

  Graph *getParent() const { return graph; }
  void printAsOperand(raw_ostream &os, bool) const { os << block->id(); }
};

struct Graph {
  std::vector<Vertex> vertices;
  Vertex *entry;

  explicit Graph(Function &function)
      : vertices(function.blockIdLimit()), entry(&vertices[function.entry().id()]) {
    for (BasicBlock &block : function) {
      Vertex &vertex = vertices[block.id()];
      vertex.graph = this;
      vertex.block = &block;
      for (BasicBlock *target : block.successors()) {
        Vertex &next = vertices[target->id()];
        if (!next.predecessors.empty() && next.predecessors.back() == &vertex)
          continue;
        vertex.successors.push_back(&next);
        next.predecessors.push_back(&vertex);
      }
    }
  }

  Vertex &front() const { return *entry; }
};

} // namespace
} // namespace ptxopt

// NOLINTBEGIN(readability-identifier-naming)
template <> struct llvm::GraphTraits<ptxopt::Vertex *> {
  using NodeRef = ptxopt::Vertex *;
  using ChildIteratorType = NodeRef *;
  static NodeRef getEntryNode(NodeRef vertex) { return vertex; }
  static ChildIteratorType child_begin(NodeRef vertex) { return vertex->successors.begin(); }
  static ChildIteratorType child_end(NodeRef vertex) { return vertex->successors.end(); }
};

template <> struct llvm::GraphTraits<llvm::Inverse<ptxopt::Vertex *>> {
  using NodeRef = ptxopt::Vertex *;
  using ChildIteratorType = NodeRef *;
  static ChildIteratorType child_begin(NodeRef vertex) { return vertex->predecessors.begin(); }
  static ChildIteratorType child_end(NodeRef vertex) { return vertex->predecessors.end(); }
};

template <> struct llvm::GraphTraits<ptxopt::Graph *> : GraphTraits<ptxopt::Vertex *> {
  static NodeRef getEntryNode(ptxopt::Graph *graph) { return graph->entry; }
  using nodes_iterator = llvm::pointer_iterator<std::vector<ptxopt::Vertex>::iterator>;
  static auto nodes_begin(ptxopt::Graph *graph) { return nodes_iterator(graph->vertices.begin()); }
  static auto nodes_end(ptxopt::Graph *graph) { return nodes_iterator(graph->vertices.end()); }
};
// NOLINTEND(readability-identifier-naming)

namespace ptxopt {

BasicBlock &ControlFlow::commonDominator(ArrayRef<BasicBlock *> blocks) const {
  BasicBlock *common = blocks.front();
  for (BasicBlock *block : blocks)
    while (!dominates(*common, *block))
      common = immediateDominator(*common);
  return *common;
}

ControlFlow::ControlFlow(Function &function, AnalysisManager &) : nodes_(function.blockIdLimit()) {
  Graph graph(function);
  llvm::DominatorTreeBase<Vertex, /*IsPostDom=*/false> tree;
  tree.recalculate(graph);
  tree.updateDFSNumbers();

  for (Vertex *vertex : llvm::ReversePostOrderTraversal(graph.entry)) {
    Node &node = nodes_[vertex->block->id()];
    node.position = order_.size();
    order_.push_back(vertex->block);

    const auto *inTree = tree.getNode(vertex);
    node.treeIn = inTree->getDFSNumIn();
    node.treeOut = inTree->getDFSNumOut();
    if (inTree->getIDom())
      node.dominator = inTree->getIDom()->getBlock()->block;
    for (Vertex *next : vertex->successors) {
      node.successors.push_back(next->block);
      nodes_[next->block->id()].predecessors.push_back(vertex->block);
    }
  }
}

} // namespace ptxopt
