#include "ptxopt/Emulator/Api/Graphs.h"

#include "ptxopt/Emulator/Api/Libraries.h"
#include "ptxopt/Emulator/Api/Streams.h"

namespace ptxopt::emulator {

static std::vector<Node> copyNodes(const Graph &graph) {
  std::vector<Node> copies;
  copies.reserve(graph.nodes.size());
  for (const Node *node : graph.nodes)
    copies.push_back(*node);
  return copies;
}

/// Fills the room that is left over with nulls. Gives the count that the program is told.
static size_t fillList(Node **list, size_t room, ArrayRef<Node *> nodes) {
  for (size_t index = 0; list && index < room; ++index)
    list[index] = index < nodes.size() ? nodes[index] : nullptr;
  return list ? std::min(room, nodes.size()) : nodes.size();
}

static Status checkLoaded(const Task &task) {
  if (task.kind != Task::Kind::Kernel || !task.call.program.expired())
    return Status::Success;
  explain("error: a graph holds a kernel whose library was unloaded, or whose device was reset");
  return Status::InvalidValue;
}

static UpdateResult compare(const ExecutableGraph &executable, const Graph &graph) {
  if (executable.nodes.size() != graph.nodes.size())
    return {UpdateResult::TopologyChanged};
  for (auto [before, after] : llvm::zip(executable.nodes, graph.nodes)) {
    if (before.dependencies.size() != after->dependencies.size())
      return {UpdateResult::TopologyChanged, after};
    for (auto [old, dependency] : llvm::zip(before.dependencies, after->dependencies))
      if (old != dependency)
        return {UpdateResult::TopologyChanged, after, graph.nodes[dependency]};
    if (before.task.kind != after->task.kind)
      return {UpdateResult::KindChanged, after};
  }
  return {UpdateResult::Done};
}

Node *Graphs::append(Graph &graph, Node node) {
  node.id = ++lastId_;
  node.index = graph.nodes.size();
  return graph.nodes.emplace_back(nodes_.add(std::move(node)));
}

Graph *Graphs::add(std::vector<Node> nodes) {
  Graph *graph = graphs_.add();
  for (Node &node : nodes)
    append(*graph, std::move(node));
  return graph;
}

Status Graphs::create(Graph **graph, unsigned flags) {
  return graph && !flags ? give(graph, add({})) : Status::InvalidValue;
}

Status Graphs::clone(Graph **copy, Graph *graph) {
  return copy && graphs_.contains(graph) ? give(copy, add(copyNodes(*graph)))
                                         : Status::InvalidValue;
}

Status Graphs::destroy(Graph *graph) {
  if (graphs_.contains(graph))
    for (const Node *node : graph->nodes)
      nodes_.erase(node);
  return require(graphs_.erase(graph));
}

Status Graphs::listNodes(Graph *graph, Node **nodes, size_t *count) {
  return count && graphs_.contains(graph) ? give(count, fillList(nodes, *count, graph->nodes))
                                          : Status::InvalidValue;
}

Status Graphs::listEdges(Graph *graph, Node **from, Node **to, EdgeData *data, size_t *count) {
  if (!count || !graphs_.contains(graph) || !from != !to || (data && !from))
    return Status::InvalidValue;
  std::vector<Node *> sources, targets;
  for (Node *node : graph->nodes)
    for (size_t dependency : node->dependencies) {
      sources.push_back(graph->nodes[dependency]);
      targets.push_back(node);
    }
  if (data)
    std::fill_n(data, *count, EdgeData());
  fillList(from, *count, sources);
  return give(count, fillList(to, *count, targets));
}

Status Graphs::kindOf(Node *node, Task::Kind *kind) {
  return nodes_.contains(node) ? give(kind, node->task.kind) : Status::InvalidValue;
}

bool Graphs::isKernel(const Node *node) const {
  return nodes_.contains(node) && node->task.kind == Task::Kind::Kernel;
}

Status Graphs::prepare(KernelCall &call, const KernelNodeParameters *parameters) {
  if (!parameters)
    return Status::InvalidValue;
  const auto &[kernel, grid, block, sharedBytes, arguments, extra] = *parameters;
  return device_.libraries->prepare(
      call,
      {kernel, grid, block, sharedBytes, nullptr, arguments, extra, call.launch.isCooperative},
      Status::InvalidValue);
}

Status Graphs::addKernel(Node **node, Graph *graph, Node *const *dependencies,
                         size_t dependencyCount, const KernelNodeParameters *parameters) {
  if (!node || !graphs_.contains(graph) || (dependencyCount && !dependencies))
    return Status::InvalidValue;
  std::vector<size_t> indices;
  for (const Node *dependency : ArrayRef(dependencies, dependencyCount)) {
    if (!nodes_.contains(dependency) || dependency->index >= graph->nodes.size() ||
        graph->nodes[dependency->index] != dependency ||
        llvm::is_contained(indices, dependency->index))
      return Status::InvalidValue;
    indices.push_back(dependency->index);
  }
  KernelCall call;
  if (Status status = prepare(call, parameters); failed(status))
    return status;
  return give(node, append(*graph, {Task(std::move(call)), std::move(indices)}));
}

Status Graphs::getKernel(Node *node, KernelNodeParameters *parameters, bool showsHandle) {
  if (Status status = isKernel(node) ? checkLoaded(node->task) : Status::InvalidValue;
      failed(status))
    return status;
  KernelCall &call = node->task.call;
  Launch &launch = call.launch;
  node->arguments.clear();
  for (const Kernel::Parameter &parameter : launch.kernel->parameters())
    node->arguments.push_back(launch.arguments.data() + parameter.offset);
  return give(parameters, KernelNodeParameters{showsHandle ? call.handle : call.kernel, launch.grid,
                                               launch.block, unsigned(launch.dynamicShared),
                                               node->arguments.data(), nullptr});
}

Status Graphs::setKernel(Node *node, const KernelNodeParameters *parameters) {
  return isKernel(node) ? prepare(node->task.call, parameters) : Status::InvalidValue;
}

Status Graphs::instantiate(ExecutableGraph **executable, Graph *graph) {
  return executable && graphs_.contains(graph)
             ? give(executable, executables_.add({copyNodes(*graph)}))
             : Status::InvalidValue;
}

Status Graphs::setKernel(ExecutableGraph *executable, Node *node,
                         const KernelNodeParameters *parameters) {
  if (!executables_.contains(executable) || !isKernel(node) ||
      node->index >= executable->nodes.size())
    return Status::InvalidValue;
  Node &copy = executable->nodes[node->index];
  return copy.id == node->id ? prepare(copy.task.call, parameters) : Status::InvalidValue;
}

Status Graphs::update(ExecutableGraph *executable, Graph *graph, UpdateResult *result) {
  if (!executables_.contains(executable) || !graphs_.contains(graph)) {
    give(result, UpdateResult{UpdateResult::Failed});
    return Status::InvalidValue;
  }
  UpdateResult found = compare(*executable, *graph);
  give(result, found);
  if (found.verdict != UpdateResult::Done)
    return Status::GraphExecUpdateFailure;
  for (auto [copy, node] : llvm::zip(executable->nodes, graph->nodes))
    copy.task = node->task;
  return Status::Success;
}

Status Graphs::launch(ExecutableGraph *executable, Stream *stream) {
  if (!executables_.contains(executable))
    return Status::InvalidValue;
  // While a submission waits, another thread may change the graph.
  std::vector<Task> tasks;
  for (const Node &node : executable->nodes) {
    if (Status status = checkLoaded(node.task); failed(status))
      return status;
    tasks.push_back(node.task);
  }
  for (Task &task : tasks)
    if (Status status = device_.streams->submit(stream, std::move(task)); failed(status))
      return status;
  return Status::Success;
}

} // namespace ptxopt::emulator
