// Graphs, which are captured or built of kernel nodes, and their executable copies.

#pragma once

#include "ptxopt/Emulator/Api/Task.h"

namespace ptxopt::emulator {

struct Stream;

/// A node follows only nodes that were made before it, so a graph runs in the order of its nodes.
struct Node {
  Task task;
  /// Indices in the graph.
  std::vector<size_t> dependencies;
  /// Never used again, unlike an address. The node's executable copies keep it.
  uint64_t id = 0;
  size_t index = 0;
  /// The list that the program was last shown.
  std::vector<void *> arguments = {};
};

struct Graph {
  std::vector<Node *> nodes;
};

struct ExecutableGraph {
  std::vector<Node> nodes;
};

/// cudaKernelNodeParams, and the first version of CUDA_KERNEL_NODE_PARAMS.
struct KernelNodeParameters {
  const void *kernel;
  Dim3 grid, block;
  unsigned sharedBytes;
  void **arguments, **extra;
};

/// cudaGraphEdgeData and CUgraphEdgeData. All edges are of the default kind, which is zeros.
using EdgeData = std::array<char, 8>;

/// cudaGraphExecUpdateResultInfo and CUgraphExecUpdateResultInfo.
struct UpdateResult {
  enum : int { Done, Failed, TopologyChanged, KindChanged } verdict;
  const Node *node = nullptr, *dependency = nullptr;
};

class Graphs {
public:
  explicit Graphs(Device &device) : device_(device) {}

  Graph *add(std::vector<Node> nodes);
  Status create(Graph **graph, unsigned flags);
  Status clone(Graph **copy, Graph *graph);
  Status destroy(Graph *graph);

  /// With null lists, these only count.
  Status listNodes(Graph *graph, Node **nodes, size_t *count);
  Status listEdges(Graph *graph, Node **from, Node **to, EdgeData *data, size_t *count);
  Status kindOf(Node *node, Task::Kind *kind);

  Status addKernel(Node **node, Graph *graph, Node *const *dependencies, size_t dependencyCount,
                   const KernelNodeParameters *parameters);
  /// The runtime shows the kernel as it was named, and the driver shows its handle.
  Status getKernel(Node *node, KernelNodeParameters *parameters, bool showsHandle);
  Status setKernel(Node *node, const KernelNodeParameters *parameters);

  Status instantiate(ExecutableGraph **executable, Graph *graph);
  /// The node is one of the graph that was instantiated.
  Status setKernel(ExecutableGraph *executable, Node *node, const KernelNodeParameters *parameters);
  Status update(ExecutableGraph *executable, Graph *graph, UpdateResult *result);
  Status launch(ExecutableGraph *executable, Stream *stream);
  Status destroy(ExecutableGraph *executable) { return require(executables_.erase(executable)); }

private:
  Node *append(Graph &graph, Node node);
  bool isKernel(const Node *node) const;
  /// Leaves the call as it is if it fails.
  Status prepare(KernelCall &call, const KernelNodeParameters *parameters);

  Device &device_;
  Handles<Graph> graphs_;
  Handles<Node> nodes_;
  Handles<ExecutableGraph> executables_;
  uint64_t lastId_ = 0;
};

} // namespace ptxopt::emulator
