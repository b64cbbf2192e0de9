// Where calls can lead, through pointers too, and how much stack that takes.

#pragma once

#include "ptxopt/Analysis/CalleeSets.h"
#include "ptxopt/Analysis/FunctionNodes.h"

namespace ptxopt {

/// It depends on the world, so it is constructed directly and not cached.
class CallPaths {
public:
  /// Which functions an indirect call is taken to reach.
  enum class Targets : uint8_t {
    /// All that it may, in this module.
    Possible,
    /// Those that its table, vtable slot or value suggests. With no such hint, all that it may.
    Likely,
  };

  struct Edge {
    const CallSite *call;
    Function *callee;

    Function &caller() const { return call->instruction().parent()->parent(); }
  };
  using Path = SmallVector<Edge, 4>;
  using FrameSizes = function_ref<uint64_t(Function &)>;

  CallPaths(Module &module, AnalysisManager &analyses, bool isClosedWorld,
            Targets targets = Targets::Possible);

  /// An edge for each target of each call, in the order of the calls.
  ArrayRef<Edge> edgesFrom(const Function &function) const { return nodes_[function].edges; }
  /// The roots and all that they can call. Outside cycles, callees come before their callers.
  std::vector<Function *> reachableFrom(ArrayRef<Function *> roots) const;

  /// Whether the function can call itself, however indirectly.
  bool isRecursive(const Function &function) const { return nodes_[function].isRecursive; }
  /// Like CallGraph::isConvergent, but an indirect call reaches only its targets in this module.
  bool isConvergent(const Function &function) const { return nodes_[function].isConvergent; }
  /// A call by which a recursive function calls itself, or null. One through a pointer is
  /// preferred, then one to another.
  const Edge *findEdgeOnCycle(const Function &function) const;
  /// Functions that can call one another have the same number.
  size_t groupOf(const Function &function) const { return nodes_[function].group; }

  /// The fewest calls that lead from one function to another that it can reach.
  Path shortestPath(const Function &from, const Function &to) const;
  /// The shortest cycle that starts with an edge which is on one.
  Path cycleThrough(const Edge &edge) const;
  /// The calls from `root` whose frames add up to the most. `root` must reach no recursion.
  Path deepestPath(Function &root, FrameSizes frameOf) const;

  struct Node {
    Function *function = nullptr;
    std::vector<Edge> edges;
    std::vector<Node *> callees;
    size_t group = 0;
    bool isRecursive = false;
    bool isConvergent = false;
  };

private:
  void findGroups();

  FunctionNodes<Node> nodes_;
};

/// The sum of the frames of the callees.
uint64_t stackBytes(const CallPaths::Path &path, CallPaths::FrameSizes frameOf);

/// The size of a function's `.local` variables. ptxas adds the registers that it saves or spills.
uint64_t localBytes(Function &function);

} // namespace ptxopt
