// The calls that the runtime and the driver both have, with the same parameters.

#include "ptxopt/Emulator/Api/Libraries.h"
#include "ptxopt/Emulator/Api/Memory.h"

namespace ptxopt::emulator {
namespace {

using HostFunction = void (*)(void *);
using Callback = void (*)(Stream *, Status, void *);

/// All memory comes from the host's allocator, so a pool is only a handle.
struct Pool {
  static constexpr int releaseThresholdAttribute = 4;

  uint64_t releaseThreshold = 0;
} defaultPool;

Handles<Pool> &pools() {
  static auto &created = *new Handles<Pool>;
  return created;
}

Status getPoolAttribute(Pool *pool, int attribute, void *value) {
  if (attribute != Pool::releaseThresholdAttribute)
    stop("of a memory pool's attributes, only the release threshold is emulated");
  return pool ? give(static_cast<uint64_t *>(value), pool->releaseThreshold) : Status::InvalidValue;
}

Status setPoolAttribute(Pool *pool, int attribute, const void *value) {
  if (pool && value && attribute == Pool::releaseThresholdAttribute)
    pool->releaseThreshold = *static_cast<const uint64_t *>(value);
  return require(pool && value);
}

Status priorityRange(int *least, int *greatest) {
  give(least, 0);
  give(greatest, -5);
  return Status::Success;
}

Status runOnHost(Device &device, Stream *stream, Work work) {
  return device.streams->submit(stream, {Task::Kind::Host, std::move(work)});
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BOTH(Runtime, Driver, Parameters, ...)                                                     \
  extern "C" Status Runtime Parameters {                                                           \
    return runtimeCall([&]([[maybe_unused]] Device &d) { return __VA_ARGS__; });                   \
  }                                                                                                \
  extern "C" Status Driver Parameters {                                                            \
    return driverCall([&]([[maybe_unused]] Device &d) { return __VA_ARGS__; });                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off

// The context

BOTH(cudaDeviceSynchronize, cuCtxSynchronize, (), d.streams->synchronizeDevice())
BOTH(cudaDeviceGetLimit, cuCtxGetLimit, (size_t *value, int limit), getLimit(d, value, limit))
BOTH(cudaDeviceSetLimit, cuCtxSetLimit, (int limit, size_t value), setLimit(d, limit, value))
BOTH(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, (int *least, int *greatest),
     priorityRange(least, greatest))
BOTH(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, (unsigned choice), require(choice < 4))
BOTH(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, (int *choice), give(choice, 0))
BOTH(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, (unsigned choice), require(choice < 3))
BOTH(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, (), Status::Success)
BOTH(cudaProfilerStart, cuProfilerStart, (), Status::Success)
BOTH(cudaProfilerStop, cuProfilerStop, (), Status::Success)

// Memory

BOTH(cudaMallocHost, cuMemAllocHost_v2, (void **pointer, size_t size),
     allocate(d, pointer, size, MemoryKind::Pinned))
BOTH(cudaHostAlloc, cuMemHostAlloc, (void **pointer, size_t size, unsigned flags),
     flags < 8 ? allocate(d, pointer, size, MemoryKind::Pinned) : Status::InvalidValue)
BOTH(cudaMallocManaged, cuMemAllocManaged, (void **pointer, size_t size, unsigned flags),
     flags == 1 || flags == 2 ? allocate(d, pointer, size, MemoryKind::Managed) : Status::InvalidValue)
BOTH(cudaMallocPitch, cuMemAllocPitch_v2, (void **pointer, size_t *pitch, size_t width, size_t height),
     allocatePitched(d, pointer, pitch, {width, height}))
BOTH(cudaMallocAsync, cuMemAllocAsync, (void **pointer, size_t size, Stream *stream),
     allocate(d, pointer, size, MemoryKind::Device, stream))
BOTH(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync,
     (void **pointer, size_t size, Pool *, Stream *stream),
     allocate(d, pointer, size, MemoryKind::Device, stream))
BOTH(cudaFree, cuMemFree_v2, (void *pointer), release(d, pointer, MemoryKind::Device))
BOTH(cudaFreeAsync, cuMemFreeAsync, (void *pointer, Stream *stream),
     release(d, pointer, MemoryKind::Device, stream))
BOTH(cudaFreeHost, cuMemFreeHost, (void *pointer), release(d, pointer, MemoryKind::Pinned))
BOTH(cudaHostRegister, cuMemHostRegister_v2, (void *pointer, size_t size, unsigned),
     registerHost(d, pointer, size))
BOTH(cudaHostUnregister, cuMemHostUnregister, (void *pointer),
     release(d, pointer, MemoryKind::Registered))
BOTH(cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2, (void **onDevice, void *onHost, unsigned),
     mappedAddress(d, onDevice, onHost))
BOTH(cudaMemGetInfo, cuMemGetInfo_v2, (size_t *free, size_t *total), memoryInfo(d, free, total))
BOTH(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, (Pool **pool, int),
     give(pool, &defaultPool))
BOTH(cudaMemPoolCreate, cuMemPoolCreate, (Pool **pool, const void *properties),
     properties ? give(pool, pools().add()) : Status::InvalidValue)
BOTH(cudaMemPoolDestroy, cuMemPoolDestroy, (Pool *pool), require(pools().erase(pool)))
BOTH(cudaMemPoolGetAttribute, cuMemPoolGetAttribute, (Pool *pool, int attribute, void *value),
     getPoolAttribute(pool, attribute, value))
BOTH(cudaMemPoolSetAttribute, cuMemPoolSetAttribute, (Pool *pool, int attribute, void *value),
     setPoolAttribute(pool, attribute, value))
BOTH(cudaMemPoolTrimTo, cuMemPoolTrimTo, (Pool *pool, size_t), require(pool))
// The further parameters of these hints differ between versions.
BOTH(cudaMemPrefetchAsync, cuMemPrefetchAsync, (const void *pointer, size_t size),
     checkManaged(d, pointer, size))
BOTH(cudaMemAdvise, cuMemAdvise, (const void *pointer, size_t size), checkManaged(d, pointer, size))
BOTH(cudaStreamAttachMemAsync, cuStreamAttachMemAsync, (Stream *, const void *pointer, size_t size),
     checkManaged(d, pointer, size))

// Streams

BOTH(cudaStreamCreateWithFlags, cuStreamCreate, (Stream **stream, unsigned flags),
     d.streams->create(stream, flags, 0))
BOTH(cudaStreamCreateWithPriority, cuStreamCreateWithPriority,
     (Stream **stream, unsigned flags, int priority), d.streams->create(stream, flags, priority))
BOTH(cudaStreamDestroy, cuStreamDestroy_v2, (Stream *stream), d.streams->destroy(stream))
BOTH(cudaStreamSynchronize, cuStreamSynchronize, (Stream *stream), d.streams->synchronize(stream))
BOTH(cudaStreamQuery, cuStreamQuery, (Stream *stream), d.streams->synchronize(stream, true))
BOTH(cudaStreamWaitEvent, cuStreamWaitEvent, (Stream *stream, Event *event, unsigned),
     d.streams->waitFor(stream, event))
BOTH(cudaStreamGetFlags, cuStreamGetFlags, (Stream *stream, unsigned *flags),
     d.streams->with(stream, [&](Stream &own) { return give(flags, own.isNonBlocking); }))
BOTH(cudaStreamGetPriority, cuStreamGetPriority, (Stream *stream, int *priority),
     d.streams->with(stream, [&](Stream &own) { return give(priority, own.priority); }))
BOTH(cudaStreamGetId, cuStreamGetId, (Stream *stream, uint64_t *id),
     d.streams->with(stream, [&](Stream &own) { return give(id, own.id); }))
BOTH(cudaStreamGetDevice, cuStreamGetDevice, (Stream *stream, int *ordinal),
     d.streams->with(stream, [&](Stream &) { return give(ordinal, 0); }))
// A stream's attributes only affect speed.
BOTH(cudaStreamSetAttribute, cuStreamSetAttribute, (Stream *stream, int, const void *value),
     d.streams->with(stream, [&](Stream &) { return require(value); }))
BOTH(cudaLaunchHostFunc, cuLaunchHostFunc, (Stream *stream, HostFunction function, void *data),
     function ? runOnHost(d, stream, [function, data] { function(data); }) : Status::InvalidValue)
BOTH(cudaStreamAddCallback, cuStreamAddCallback, (Stream *stream, Callback callback, void *data, unsigned),
     callback ? runOnHost(d, stream, [=] { callback(stream, Status::Success, data); })
              : Status::InvalidValue)

// Events

BOTH(cudaEventCreateWithFlags, cuEventCreate, (Event **event, unsigned flags),
     d.streams->createEvent(event, flags))
BOTH(cudaEventDestroy, cuEventDestroy_v2, (Event *event), d.streams->destroyEvent(event))
BOTH(cudaEventRecord, cuEventRecord, (Event *event, Stream *stream), d.streams->record(event, stream))
BOTH(cudaEventSynchronize, cuEventSynchronize, (Event *event), d.streams->synchronizeEvent(event))
BOTH(cudaEventQuery, cuEventQuery, (Event *event), d.streams->synchronizeEvent(event, true))
BOTH(cudaEventElapsedTime, cuEventElapsedTime, (float *milliseconds, Event *start, Event *end),
     d.streams->elapsedTime(milliseconds, start, end))

// Graphs

BOTH(cudaStreamBeginCapture, cuStreamBeginCapture_v2, (Stream *stream, int mode),
     d.streams->beginCapture(stream, mode))
BOTH(cudaStreamBeginCapture_ptsz, cuStreamBeginCapture_v2_ptsz, (Stream *stream, int mode),
     d.streams->beginCapture(stream ? stream : Streams::perThread(), mode))
BOTH(cudaStreamEndCapture, cuStreamEndCapture, (Stream *stream, Graph **graph),
     d.streams->endCapture(stream, graph))
BOTH(cudaStreamIsCapturing, cuStreamIsCapturing, (Stream *stream, int *status),
     d.streams->captureInfo(stream, status, nullptr))
BOTH(cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo_v2,
     (Stream *stream, int *status, uint64_t *id, Graph **graph, void **nodes),
     graph || nodes ? (stop("a graph cannot be looked into while it is captured"), Status())
                    : d.streams->captureInfo(stream, status, id))
BOTH(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (int *mode),
     Streams::exchangeCaptureMode(mode))
BOTH(cudaGraphCreate, cuGraphCreate, (Graph **graph, unsigned flags), d.graphs->create(graph, flags))
BOTH(cudaGraphClone, cuGraphClone, (Graph **copy, Graph *graph), d.graphs->clone(copy, graph))
BOTH(cudaGraphDestroy, cuGraphDestroy, (Graph *graph), d.graphs->destroy(graph))
BOTH(cudaGraphGetNodes, cuGraphGetNodes, (Graph *graph, Node **nodes, size_t *count),
     d.graphs->listNodes(graph, nodes, count))
BOTH(cudaGraphGetEdges_v2, cuGraphGetEdges_v2,
     (Graph *graph, Node **from, Node **to, EdgeData *data, size_t *count),
     d.graphs->listEdges(graph, from, to, data, count))
BOTH(cudaGraphNodeGetType, cuGraphNodeGetType, (Node *node, Task::Kind *kind),
     d.graphs->kindOf(node, kind))
BOTH(cudaGraphAddKernelNode, cuGraphAddKernelNode,
     (Node **node, Graph *graph, Node *const *dependencies, size_t count,
      const KernelNodeParameters *parameters),
     d.graphs->addKernel(node, graph, dependencies, count, parameters))
BOTH(cudaGraphKernelNodeSetParams, cuGraphKernelNodeSetParams,
     (Node *node, const KernelNodeParameters *parameters), d.graphs->setKernel(node, parameters))
BOTH(cudaGraphInstantiate, cuGraphInstantiateWithFlags, (ExecutableGraph **executable, Graph *graph),
     d.graphs->instantiate(executable, graph))
BOTH(cudaGraphExecKernelNodeSetParams, cuGraphExecKernelNodeSetParams,
     (ExecutableGraph *executable, Node *node, const KernelNodeParameters *parameters),
     d.graphs->setKernel(executable, node, parameters))
BOTH(cudaGraphExecUpdate, cuGraphExecUpdate_v2,
     (ExecutableGraph *executable, Graph *graph, UpdateResult *result),
     d.graphs->update(executable, graph, result))
BOTH(cudaGraphUpload, cuGraphUpload, (ExecutableGraph *executable, Stream *), require(executable))
BOTH(cudaGraphLaunch, cuGraphLaunch, (ExecutableGraph *executable, Stream *stream),
     d.graphs->launch(executable, stream))
BOTH(cudaGraphExecDestroy, cuGraphExecDestroy, (ExecutableGraph *executable),
     d.graphs->destroy(executable))

// Libraries and kernels. The options of the driver's compiler and of the loader only affect speed.

BOTH(cudaLibraryLoadData, cuModuleLoadData, (Library **library, const void *data),
     d.libraries->loadData(library, data))
BOTH(cudaLibraryLoadFromFile, cuModuleLoad, (Library **library, const char *path),
     d.libraries->loadFile(library, path))
BOTH(cudaLibraryUnload, cuModuleUnload, (Library *library), d.libraries->unload(library))
BOTH(cudaLibraryGetKernel, cuModuleGetFunction,
     (KernelHandle **kernel, Library *library, const char *name),
     d.libraries->findKernel(kernel, library, name))
BOTH(cudaLibraryGetGlobal, cuModuleGetGlobal_v2,
     (void **address, size_t *size, Library *library, const char *name),
     d.libraries->findVariable(library, name, address, size))
BOTH(cudaFuncSetAttribute, cuFuncSetAttribute, (const void *kernel, int attribute, int value),
     d.libraries->setAttribute(kernel, attribute, value))
BOTH(cudaFuncSetCacheConfig, cuFuncSetCacheConfig, (const void *kernel, unsigned choice),
     d.libraries->withKernel(kernel, [&](Kernel &) { return require(choice < 4); }))
BOTH(cudaFuncGetName, cuFuncGetName, (const char **name, const void *kernel),
     d.libraries->handleOf(kernel) ? give(name, d.libraries->handleOf(kernel)->name.c_str())
                                   : Status::InvalidResourceHandle)
BOTH(cudaFuncGetParamInfo, cuFuncGetParamInfo,
     (const void *pointer, size_t index, size_t *offset, size_t *size),
     d.libraries->withKernel(pointer, [&](Kernel &kernel) {
       if (index >= kernel.parameters().size())
         return Status::InvalidValue;
       give(size, kernel.parameters()[index].size);
       return give(offset, kernel.parameters()[index].offset);
     }))
BOTH(cudaOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor,
     (int *blocks, const void *kernel, int threads, size_t sharedBytes),
     d.libraries->occupancy(blocks, kernel, threads, sharedBytes))

// clang-format on

} // namespace ptxopt::emulator
