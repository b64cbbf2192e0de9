// Start-up code: the linker sends this file's calls of the CUDA runtime here, if they name a kernel
// or may launch one. Each wrapper is weak, so a user's own comes first.

#pragma GCC visibility push(hidden)

namespace __ptxopt_library {

struct Dim3 {
  unsigned x, y, z;
};

// Not every runtime has every call.
#define WRAP(result, name, ...)                                                                    \
  extern "C" __attribute__((weak, visibility("default"))) result __real_##name(__VA_ARGS__);       \
  extern "C" __attribute__((weak)) result __wrap_##name(__VA_ARGS__)

// Registration

extern "C" __attribute__((weak)) void
__wrap___cudaRegisterFunction(void **module, const void *stub, const char *device, const char *name,
                              int limit, void *a, void *b, void *c, void *d, int *e) {
  __real___cudaRegisterFunction(module, stub, device, name, limit, a, b, c, d, e);
  noteKernel(module, stub, name);
}

WRAP(void, __cudaRegisterManagedVar, void **module, void **pointer, const char *device,
     const char *name, int isExternal, size_t size, int isConstant, int isGlobal) {
  __real___cudaRegisterManagedVar(module, pointer, device, name, isExternal, size, isConstant,
                                  isGlobal);
  noteManaged(module, pointer, name);
}

#define WRAP_GET_KERNEL(name)                                                                      \
  WRAP(int, name, const void **handle, const void *stub) {                                         \
    int status = __real_##name(handle, stub);                                                      \
    if (!status)                                                                                   \
      noteHandle(*handle, stub);                                                                   \
    return status;                                                                                 \
  }
WRAP_GET_KERNEL(cudaGetKernel)
WRAP_GET_KERNEL(__cudaGetKernel)

// Launches

#define LAUNCH_PARAMETERS                                                                          \
  const void *kernel, Dim3 grid, Dim3 block, void **arguments, size_t shared, void *stream

// `__cudaLaunchKernel` takes only handles.
#define WRAP_LAUNCHES(suffix)                                                                      \
  WRAP(int, cudaLaunchKernel##suffix, LAUNCH_PARAMETERS) {                                         \
    return __real_cudaLaunchKernel##suffix(route(kernel), grid, block, arguments, shared, stream); \
  }                                                                                                \
  WRAP(int, __cudaLaunchKernel##suffix, LAUNCH_PARAMETERS) {                                       \
    const void *routed = route(kernel);                                                            \
    return (routed == kernel ? __real___cudaLaunchKernel##suffix                                   \
                             : __real_cudaLaunchKernel##suffix)(routed, grid, block, arguments,    \
                                                                shared, stream);                   \
  }                                                                                                \
  WRAP(int, cudaLaunchCooperativeKernel##suffix, LAUNCH_PARAMETERS) {                              \
    return __real_cudaLaunchCooperativeKernel##suffix(route(kernel), grid, block, arguments,       \
                                                      shared, stream);                             \
  }                                                                                                \
  WRAP(int, cudaLaunchKernelExC##suffix, const void *how, const void *kernel, void **arguments) {  \
    return __real_cudaLaunchKernelExC##suffix(how, route(kernel), arguments);                      \
  }
WRAP_LAUNCHES()
WRAP_LAUNCHES(_ptsz)

// Attributes. The file's own kernel keeps them for those that are linked later.

extern "C" __attribute__((weak)) int __wrap_cudaFuncSetAttribute(const void *kernel, int attribute,
                                                                 int value) {
  const void *routed = route(kernel);
  int status = __real_cudaFuncSetAttribute(kernel, attribute, value);
  return status || routed == kernel ? status
                                    : __real_cudaFuncSetAttribute(routed, attribute, value);
}

WRAP(int, cudaFuncSetCacheConfig, const void *kernel, int choice) {
  const void *routed = route(kernel);
  int status = __real_cudaFuncSetCacheConfig(kernel, choice);
  return status || routed == kernel ? status : __real_cudaFuncSetCacheConfig(routed, choice);
}

extern "C" __attribute__((weak)) int __wrap_cudaGetFuncBySymbol(void **function, const void *stub) {
  return __real_cudaGetFuncBySymbol(function, route(stub));
}

WRAP(int, cudaFuncGetAttributes, void *attributes, const void *kernel) {
  return __real_cudaFuncGetAttributes(attributes, route(kernel));
}

WRAP(int, cudaOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, const void *kernel,
     int threads, size_t shared) {
  return __real_cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, route(kernel), threads,
                                                              shared);
}

WRAP(int, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *blocks, const void *kernel,
     int threads, size_t shared, unsigned flags) {
  return __real_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, route(kernel),
                                                                       threads, shared, flags);
}

WRAP(int, cudaOccupancyAvailableDynamicSMemPerBlock, size_t *shared, const void *kernel, int blocks,
     int threads) {
  return __real_cudaOccupancyAvailableDynamicSMemPerBlock(shared, route(kernel), blocks, threads);
}

WRAP(int, cudaOccupancyMaxPotentialClusterSize, int *size, const void *kernel, const void *how) {
  return __real_cudaOccupancyMaxPotentialClusterSize(size, route(kernel), how);
}

WRAP(int, cudaOccupancyMaxActiveClusters, int *count, const void *kernel, const void *how) {
  return __real_cudaOccupancyMaxActiveClusters(count, route(kernel), how);
}

// Graphs. The loader follows them from the start, since a plugin may arrive later.

static int instantiated(int status, void **executable, void *graph) {
  if (const Loader *loader =
          !status && (library.kernelCount || survey().hasPortable) ? findLoader() : nullptr)
    loader->graphInstantiated(*executable, graph);
  return status;
}

#define WRAP_INSTANTIATE(name, Options)                                                            \
  WRAP(int, name, void **executable, void *graph, Options options) {                               \
    return instantiated(__real_##name(executable, graph, options), executable, graph);             \
  }
WRAP_INSTANTIATE(cudaGraphInstantiate, unsigned long long)
WRAP_INSTANTIATE(cudaGraphInstantiateWithFlags, unsigned long long)
WRAP_INSTANTIATE(cudaGraphInstantiateWithParams, void *)
WRAP_INSTANTIATE(cudaGraphInstantiateWithParams_ptsz, void *)

#define WRAP_GRAPH_LAUNCH(name)                                                                    \
  WRAP(int, name, void *executable, void *stream) {                                                \
    if (Survey now = survey(); now.loader)                                                         \
      now.loader->refreshGraph(executable, now.generation);                                        \
    return __real_##name(executable, stream);                                                      \
  }
WRAP_GRAPH_LAUNCH(cudaGraphLaunch)
WRAP_GRAPH_LAUNCH(cudaGraphLaunch_ptsz)

WRAP(int, cudaGraphExecUpdate, void *executable, void *graph, void *result) {
  int status = __real_cudaGraphExecUpdate(executable, graph, result);
  if (const Loader *loader = status ? nullptr : survey().loader)
    loader->graphUpdated(executable, graph);
  return status;
}

static int changed(int status, void *executable, void *node, const void *parameters) {
  if (const Loader *loader = status ? nullptr : survey().loader)
    loader->graphNodeChanged(executable, node, parameters, &library);
  return status;
}

WRAP(int, cudaGraphExecKernelNodeSetParams, void *executable, void *node, const void *parameters) {
  return changed(__real_cudaGraphExecKernelNodeSetParams(executable, node, parameters), executable,
                 node, parameters);
}

/// The start of cudaGraphNodeParams. That for a kernel begins as cudaKernelNodeParams.
struct AnyNode {
  int type, reserved[3];
  const void *kernel;
};

WRAP(int, cudaGraphExecNodeSetParams, void *executable, void *node, const AnyNode *parameters) {
  int status = __real_cudaGraphExecNodeSetParams(executable, node, parameters);
  return changed(status, executable, node,
                 !status && parameters->type == 0 ? static_cast<const void *>(&parameters->kernel)
                                                  : nullptr);
}

WRAP(int, cudaGraphExecChildGraphNodeSetParams, void *executable, void *node, void *child) {
  return changed(__real_cudaGraphExecChildGraphNodeSetParams(executable, node, child), executable,
                 node, nullptr);
}

WRAP(int, cudaGraphExecDestroy, void *executable) {
  if (const Loader *loader = survey().loader)
    loader->executableDestroyed(executable);
  return __real_cudaGraphExecDestroy(executable);
}

WRAP(int, cudaGraphDestroy, void *graph) {
  const Loader *loader = survey().loader;
  return loader && loader->takesGraph(graph) ? 0 : __real_cudaGraphDestroy(graph);
}

} // namespace __ptxopt_library

#pragma GCC visibility pop
