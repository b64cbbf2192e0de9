#include "ptxopt/Loader/Graphs.h"

#include "ptxopt/Loader/CudaDriver.h"
#include "ptxopt/Loader/Kernels.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

#include <map>
#include <mutex>

namespace ptxopt::loader {
namespace {

/// CUDA_KERNEL_NODE_PARAMS_v2. Up to `kernel` it is also cudaKernelNodeParams.
struct KernelParameters {
  void *function;
  std::array<unsigned, 7> shape;
  void **arguments, **extra;
  void *kernel, *context;
};

constexpr int kernelNode = 0, childGraphNode = 4;

std::vector<void *> nodesOf(void *graph) {
  size_t count = 0;
  callDriver("cuGraphGetNodes", graph, nullptr, &count);
  std::vector<void *> nodes(count);
  if (count)
    callDriver("cuGraphGetNodes", graph, nodes.data(), &count);
  return nodes;
}

int typeOf(void *node) {
  int type = -1;
  callDriver("cuGraphNodeGetType", node, &type);
  return type;
}

/// A graph with the graphs in it.
struct Shape {
  std::vector<void *> nodes;
  /// The type of each node, and the indices of the ends of each edge. An update pairs the nodes of
  /// two graphs by their order if these agree.
  std::vector<size_t> structure;

  explicit Shape(void *graph) { add(graph); }

private:
  void add(void *graph) {
    std::vector<void *> own = nodesOf(graph);
    llvm::DenseMap<void *, size_t> indices;
    for (void *node : own) {
      indices[node] = nodes.size();
      nodes.push_back(node);
      structure.push_back(typeOf(node));
      if (void *child = nullptr; typeOf(node) == childGraphNode &&
                                 callDriver("cuGraphChildGraphNodeGetGraph", node, &child))
        add(child);
    }
    size_t count = 0;
    callDriver("cuGraphGetEdges", graph, nullptr, nullptr, &count);
    std::vector<void *> ends(2 * count);
    if (count)
      callDriver("cuGraphGetEdges", graph, ends.data(), ends.data() + count, &count);
    for (void *end : ends)
      structure.push_back(indices.lookup(end));
  }
};

/// A node that launches an open kernel.
class Launch {
public:
  Launch(KernelId kernel, KernelParameters parameters)
      : kernel_(kernel), function_(parameters.function) {
    // An executable does not give its arguments back, so a graph of one node keeps a copy.
    parameters.kernel = parameters.context = nullptr;
    if (void *graph = nullptr; callDriver("cuGraphCreate", &graph, 0U)) {
      keeper_.reset(graph, [](void *each) { callDriver("cuGraphDestroy", each); });
      callDriver("cuGraphAddKernelNode_v2", &copy_, graph, nullptr, size_t(0), &parameters);
    }
    callDriver("cuCtxGetCurrent", &context_);
  }

  void refresh(void *executable, void *node, ArrayRef<File> files) {
    const File *file = llvm::find_if(
        files, [&](const File &each) { return each.library->number == kernel_.file; });
    if (file == files.end() || !callDriver("cuCtxPushCurrent_v2", context_))
      return;
    const Library &library = *file->library;
    KernelParameters parameters = {};
    void *function = nullptr;
    if (!library.calls->getFunction(&function,
                                    library.calls->route(library.kernels[kernel_.index].stub)) &&
        function != function_ && callDriver("cuGraphKernelNodeGetParams_v2", copy_, &parameters)) {
      parameters.function = function;
      parameters.kernel = parameters.context = nullptr;
      if (callDriver("cuGraphExecKernelNodeSetParams_v2", executable, node, &parameters))
        function_ = function;
    }
    void *popped = nullptr;
    callDriver("cuCtxPopCurrent_v2", &popped);
  }

private:
  KernelId kernel_;
  /// That which the executable has now.
  void *function_;
  std::shared_ptr<void> keeper_;
  void *copy_ = nullptr, *context_ = nullptr;
};

/// An executable knows its nodes by those of the graph that it was made from.
struct Source {
  void *graph;
  /// Whether the program has asked to destroy it.
  bool isOurs = false;

  ~Source() {
    if (isOurs)
      callDriver("cuGraphDestroy", graph);
  }
};

/// CUDA lets only one thread at a time use a graph, so this needs no lock.
struct Executable {
  std::shared_ptr<Source> source;
  Shape shape;
  std::map<void *, Launch> launches = {};
  /// In which the launches were last made current.
  Word generation = 0;

  void add(void *node, KernelId kernel, const KernelParameters &parameters) {
    generation = 0;
    launches.try_emplace(node, kernel, parameters);
  }

  /// Takes the launches from the nodes of a graph of the same shape.
  void noteAll(ArrayRef<void *> models) {
    std::vector<File> files = holdFiles();
    for (auto [node, model] : llvm::zip(shape.nodes, models))
      if (KernelParameters parameters = {};
          typeOf(model) == kernelNode &&
          callDriver("cuGraphKernelNodeGetParams_v2", model, &parameters) && parameters.function)
        if (std::optional<KernelId> kernel = identifyKernel(parameters.function, files))
          add(node, *kernel, parameters);
  }
};

struct Graphs {
  std::mutex mutex;
  std::map<void *, std::shared_ptr<Executable>> executables;
  std::map<void *, std::weak_ptr<Source>> sources;
};

/// Never destroyed, since CUDA may have shut down by then.
Graphs &graphs() {
  static auto *all = new Graphs;
  return *all;
}

std::shared_ptr<Executable> findExecutable(void *handle) {
  std::scoped_lock lock(graphs().mutex);
  auto found = graphs().executables.find(handle);
  return found == graphs().executables.end() ? nullptr : found->second;
}

} // namespace

void graphInstantiated(void *handle, void *graph) {
  executableDestroyed(handle);
  auto executable = std::make_shared<Executable>(nullptr, Shape(graph));
  executable->noteAll(executable->shape.nodes);
  if (executable->launches.empty())
    return;
  std::scoped_lock lock(graphs().mutex);
  std::weak_ptr<Source> &source = graphs().sources[graph];
  executable->source = source.lock();
  if (!executable->source)
    source = executable->source = std::make_shared<Source>(graph);
  graphs().executables[handle] = std::move(executable);
}

void graphUpdated(void *handle, void *graph) {
  std::shared_ptr<Executable> executable = findExecutable(handle);
  if (!executable)
    return;
  executable->launches.clear();
  if (Shape shape(graph); shape.structure == executable->shape.structure)
    executable->noteAll(shape.nodes);
}

void graphNodeChanged(void *handle, void *node, const void *given, Library *caller) {
  std::shared_ptr<Executable> executable = findExecutable(handle);
  if (!executable)
    return;
  executable->launches.erase(node);
  if (void *child = nullptr;
      typeOf(node) == childGraphNode && callDriver("cuGraphChildGraphNodeGetGraph", node, &child))
    for (void *inner : Shape(child).nodes)
      executable->launches.erase(inner);
  if (!given)
    return;
  KernelParameters parameters = {};
  std::memcpy(&parameters, given, offsetof(KernelParameters, kernel));
  // To ask the runtime for the function of anything but a stub would leave an error behind.
  std::vector<File> files = holdFiles();
  const void *stub = parameters.function;
  for (const File &file : files)
    for (auto [index, kernel] : llvm::enumerate(file.kernels()))
      if (kernel.stub == stub && file.library->calls->getFunction == caller->calls->getFunction &&
          !caller->calls->getFunction(&parameters.function, stub))
        return executable->add(node, {file.library->number, index}, parameters);
}

void refreshGraph(void *handle, Word generation) {
  std::shared_ptr<Executable> executable = findExecutable(handle);
  if (!executable || std::exchange(executable->generation, generation) == generation)
    return;
  std::vector<File> files = holdFiles();
  // The program may have removed some from the graph.
  for (void *node : Shape(executable->source->graph).nodes)
    if (auto launch = executable->launches.find(node); launch != executable->launches.end())
      launch->second.refresh(handle, node, files);
}

void executableDestroyed(void *handle) {
  // Its end calls the driver, which must wait until the lock is free.
  std::shared_ptr<Executable> last = findExecutable(handle);
  std::scoped_lock lock(graphs().mutex);
  graphs().executables.erase(handle);
  std::erase_if(graphs().sources, [](const auto &each) { return each.second.expired(); });
}

bool takesGraph(void *graph) {
  std::scoped_lock lock(graphs().mutex);
  auto found = graphs().sources.find(graph);
  std::shared_ptr<Source> source = found == graphs().sources.end() ? nullptr : found->second.lock();
  return source && (source->isOurs = true);
}

} // namespace ptxopt::loader
