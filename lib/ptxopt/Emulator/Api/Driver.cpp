// The calls that only the driver has. All contexts are the device's one, under different handles.

#include "ptxopt/Emulator/Api/Libraries.h"
#include "ptxopt/Emulator/Api/Memory.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/IR/Printer.h"

#include "llvm/Support/MemoryBuffer.h"

#include <cstdio>
#include <dlfcn.h>

namespace ptxopt::emulator {
namespace {

constexpr int driverVersion = 13000;

/// The inputs of a link, and then its result, which is PTX here.
struct Link {
  std::deque<std::string> inputs;
  std::string output;
};

struct Copy2D {
  struct Side {
    size_t x, y;
    enum : int { OnHost = 1, InArray = 3 } type;
    const char *host, *device;
    void *array;
    size_t pitch;

    Rectangle rectangle() const {
      return {(type == OnHost ? host : device) + y * pitch + x, pitch};
    }
  } source, target;
  size_t width, height;
};

/// The second version of CUDA_KERNEL_NODE_PARAMS.
struct KernelNodeParameters2 {
  KernelNodeParameters common;
  /// Counts if there is no function.
  const void *libraryKernel;
  void *context;
};

Status withNodeParameters(const KernelNodeParameters2 *given,
                          function_ref<Status(Graphs &, const KernelNodeParameters *)> use) {
  return driverCall([&](Device &d) {
    if (!given)
      return Status::InvalidValue;
    KernelNodeParameters parameters = given->common;
    if (!parameters.kernel)
      parameters.kernel = given->libraryKernel;
    return use(*d.graphs, &parameters);
  });
}

Status withOrdinal(int ordinal, Call call) {
  return driverQuery([&](Device &d) { return ordinal ? Status::InvalidDevice : call(d); });
}

Status runCopy(Rectangle to, Rectangle from, Extent extent, Direction direction,
               Async stream = {}) {
  return driverCall([&](Device &d) { return copy(d, to, from, extent, direction, stream); });
}

Status runCopy(const Copy2D *box, Async stream) {
  if (!box || box->source.type == Copy2D::Side::InArray ||
      box->target.type == Copy2D::Side::InArray)
    return Status::InvalidValue;
  return runCopy(box->target.rectangle(), box->source.rectangle(), {box->width, box->height},
                 Direction::Default, stream);
}

template <class T> Status runFill(void *to, T value, size_t count, Async stream = {}) {
  return driverCall(
      [&](Device &d) { return fill(d, to, {count * sizeof(T)}, value, sizeof(T), stream); });
}

Status launch(const LaunchRequest &request) {
  return driverCall([&](Device &d) { return d.libraries->launch(request, Status::InvalidValue); });
}

/// Gives zeros for memory that CUDA does not know.
Status getPointerAttribute(Device &device, void *data, int attribute, uint64_t address) {
  enum { Context = 1, Type, OnDevice, OnHost, IsManaged = 8, Ordinal, Start = 11, Size };
  std::optional<Region> found = device.machine.memory.find(address);
  bool isKnown = found && found->kind != MemoryKind::Code;
  Region region = isKnown ? *found : Region();
  bool isManaged = region.kind == MemoryKind::Managed;
  auto *narrow = static_cast<int *>(data);
  auto *wide = static_cast<uint64_t *>(data);
  switch (attribute) {
  case Context:
    return give(wide, isKnown ? &device : nullptr);
  case Type:
    return give(narrow, !isKnown ? 0 : region.isOnHost() && !isManaged ? 1 : 2);
  case OnDevice:
    return give(wide, isKnown ? address : 0);
  case OnHost:
    return give(wide, region.isOnHost() ? address : 0);
  case IsManaged:
    return give(narrow, isManaged);
  case Ordinal:
    return give(narrow, isKnown ? 0 : -2);
  case Start:
    return give(wide, region.start);
  case Size:
    return give(wide, region.size);
  default:
    stop("the pointer attribute " + Twine(attribute) + " is not emulated");
  }
}

/// The newest version of a call, which is the one that CUDA 12 and 13 mean.
void *findEntryPoint(StringRef name, int version) {
  Dl_info info = {};
  dladdr(reinterpret_cast<void *>(findEntryPoint), &info);
  static void *library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (name == "cuCtxCreate")
    return dlsym(library, version >= 12050   ? "cuCtxCreate_v4"
                          : version >= 11040 ? "cuCtxCreate_v3"
                                             : "cuCtxCreate_v2");
  if (name == "cuGetProcAddress" && version < 12000)
    return dlsym(library, "cuGetProcAddress");
  if (name == "cuGraphGetEdges" && version < 12030)
    return dlsym(library, "cuGraphGetEdges");
  for (StringRef suffix : {"_v3", "_v2", ""})
    if (void *found = dlsym(library, (name + suffix).str().c_str()))
      return found;
  return nullptr;
}

} // namespace

extern "C" {

// Starting

Status cuInit(unsigned flags) {
  Status outer = lastError();
  Status status =
      flags ? Status::InvalidValue : runtimeQuery([](Device &) { return Status::Success; });
  lastError() = outer;
  return status;
}
Status cuDriverGetVersion(int *version) { return give(version, driverVersion); }
Status cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t, int *result) {
  if (!name || failed(give(function, findEntryPoint(name, version))))
    return Status::InvalidValue;
  give(result, !*function);
  return Status::Success;
}
Status cuGetProcAddress(const char *name, void **function, int version, uint64_t flags) {
  Status status = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return failed(status) ? status : require(*function, Status::SymbolNotFound);
}
Status cudaGetDriverEntryPoint(const char *name, void **function, uint64_t flags, int *result) {
  return cuGetProcAddress_v2(name, function, driverVersion, flags, result);
}
/// Only NVIDIA's own libraries know these tables.
Status cuGetExportTable(const void **, const void *) {
  Dl_info caller = {};
  dladdr(__builtin_return_address(0), &caller);
  stop("'" + Twine(caller.dli_fname ? caller.dli_fname : "the program") +
       "' holds a static copy of the CUDA runtime, which cannot run on the emulator. Link it with "
       "-cudart shared, or in CMake set CUDA_RUNTIME_LIBRARY to Shared");
}

// The device

Status cuDeviceGetCount(int *count) {
  return driverQuery([&](Device &) { return give(count, 1); });
}
Status cuDeviceGet(int *device, int ordinal) {
  return withOrdinal(ordinal, [&](Device &) { return give(device, 0); });
}
Status cuDeviceGetName(char *name, int size, int ordinal) {
  return withOrdinal(ordinal, [&](Device &) {
    return require(name && size > 0 && std::snprintf(name, size, "%s", deviceName) > 0);
  });
}
Status cuDeviceGetUuid(std::array<char, 16> *id, int ordinal) {
  return withOrdinal(ordinal, [&](Device &) { return give(id, std::array<char, 16>()); });
}
Status cuDeviceTotalMem_v2(size_t *bytes, int ordinal) {
  return withOrdinal(ordinal, [&](Device &) { return give(bytes, DeviceMemory::capacity()); });
}
Status cuDeviceGetAttribute(int *value, int attribute, int ordinal) {
  return withOrdinal(ordinal, [&](Device &d) { return getDeviceAttribute(d, value, attribute); });
}
Status cuDeviceComputeCapability(int *major, int *minor, int ordinal) {
  return withOrdinal(ordinal, [&](Device &d) {
    give(major, d.libraries->architecture().number / 10);
    return give(minor, d.libraries->architecture().number % 10);
  });
}

// Contexts

Status cuDevicePrimaryCtxRetain(void **context, int ordinal) {
  return withOrdinal(ordinal, [&](Device &d) {
    d.isActive = true;
    return give(context, &d);
  });
}
Status cuDevicePrimaryCtxRelease_v2(int ordinal) {
  return withOrdinal(ordinal, [](Device &) { return Status::Success; });
}
Status cuDevicePrimaryCtxReset_v2(int ordinal) {
  return withOrdinal(ordinal, [](Device &d) {
    d.reset();
    return Status::Success;
  });
}
Status cuDevicePrimaryCtxSetFlags_v2(int ordinal, unsigned flags) {
  return withOrdinal(ordinal, [&](Device &d) { return give(&d.flags, flags); });
}
Status cuDevicePrimaryCtxGetState(int ordinal, unsigned *flags, int *isActive) {
  return withOrdinal(ordinal, [&](Device &d) {
    give(flags, d.flags);
    return give(isActive, d.isActive);
  });
}
Status cuCtxCreate_v2(void **context, unsigned, int ordinal) {
  return withOrdinal(ordinal, [&](Device &d) {
    return context ? require(contextStack().push(*context = d.contexts.add()))
                   : Status::InvalidValue;
  });
}
Status cuCtxCreate_v3(void **context, const void *, int, unsigned flags, int ordinal) {
  return cuCtxCreate_v2(context, flags, ordinal);
}
Status cuCtxCreate_v4(void **context, const void *, unsigned flags, int ordinal) {
  return cuCtxCreate_v2(context, flags, ordinal);
}
Status cuCtxDestroy_v2(Device::Context *context) {
  return driverQuery([&](Device &d) {
    if (!d.contexts.erase(context))
      return context ? Status::DeviceUninitialized : Status::InvalidValue;
    if (contextStack().current() == context)
      contextStack().pop();
    d.wait(d.lastTicket());
    d.machine.memory.releaseAll(context);
    if (d.contexts.empty() && !d.isActive)
      d.reset();
    return Status::Success;
  });
}
Status cuCtxPushCurrent_v2(void *context) {
  return driverQuery([&](Device &) { return require(context && contextStack().push(context)); });
}
Status cuCtxPopCurrent_v2(void **context) {
  return driverQuery([&](Device &) {
    void *popped = contextStack().pop();
    give(context, popped);
    return require(popped, Status::DeviceUninitialized);
  });
}
Status cuCtxSetCurrent(void *context) {
  return driverQuery([&](Device &) {
    contextStack().pop();
    return require(!context || contextStack().push(context));
  });
}
Status cuCtxGetCurrent(void **context) {
  return driverQuery([&](Device &) { return give(context, contextStack().current()); });
}
Status cuCtxGetDevice(int *ordinal) {
  return driverQuery([&](Device &) {
    return contextStack().current() ? give(ordinal, 0) : Status::DeviceUninitialized;
  });
}
Status cuCtxGetId(void *context, uint64_t *id) {
  return driverQuery([&](Device &d) {
    void *meant = context ? context : contextStack().current();
    if (!meant)
      return Status::DeviceUninitialized;
    return meant == &d && !d.isActive ? Status::ContextIsDestroyed : give(id, d.contextId);
  });
}
Status cuCtxGetFlags(unsigned *flags) {
  return driverCall([&](Device &d) { return give(flags, d.flags); });
}
Status cuCtxGetApiVersion(void *, unsigned *version) {
  return driverQuery([&](Device &) { return give(version, 3020); });
}
Status cuStreamGetCtx(Stream *, void **context) { return cuCtxGetCurrent(context); }

// Memory

Status cuMemAlloc_v2(void **pointer, size_t size) {
  return driverCall([&](Device &d) {
    return size ? allocate(d, pointer, size, MemoryKind::Device) : Status::InvalidValue;
  });
}
Status cuMemGetAddressRange_v2(uint64_t *start, size_t *size, uint64_t address) {
  return driverCall([&](Device &d) {
    std::optional<Region> region = d.machine.memory.find(address);
    give(start, region ? region->start : 0);
    give(size, region ? region->size : 0);
    return require(region.has_value(), Status::SymbolNotFound);
  });
}
Status cuPointerGetAttribute(void *data, int attribute, uint64_t address) {
  return driverQuery([&](Device &d) {
    std::optional<Region> region = d.machine.memory.find(address);
    return region && region->kind != MemoryKind::Code
               ? getPointerAttribute(d, data, attribute, address)
               : Status::InvalidValue;
  });
}
Status cuPointerGetAttributes(unsigned count, const int *attributes, void **data,
                              uint64_t address) {
  return driverQuery([&](Device &d) {
    Status status = require(attributes && data);
    for (unsigned index = 0; index < count && !failed(status); ++index)
      status = getPointerAttribute(d, data[index], attributes[index], address);
    return status;
  });
}

Status cuMemcpy(void *to, const void *from, size_t size) {
  return runCopy(to, from, {size}, Direction::Default);
}
Status cuMemcpyAsync(void *to, const void *from, size_t size, Stream *stream) {
  return runCopy(to, from, {size}, Direction::Default, stream);
}
Status cuMemcpyHtoD_v2(void *to, const void *from, size_t size) {
  return runCopy(to, from, {size}, Direction::HostToDevice);
}
Status cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size, Stream *stream) {
  return runCopy(to, from, {size}, Direction::HostToDevice, stream);
}
Status cuMemcpyDtoH_v2(void *to, const void *from, size_t size) {
  return runCopy(to, from, {size}, Direction::DeviceToHost);
}
Status cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size, Stream *stream) {
  return runCopy(to, from, {size}, Direction::DeviceToHost, stream);
}
Status cuMemcpyDtoD_v2(void *to, const void *from, size_t size) {
  return runCopy(to, from, {size}, Direction::DeviceToDevice);
}
Status cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t size, Stream *stream) {
  return runCopy(to, from, {size}, Direction::DeviceToDevice, stream);
}
Status cuMemcpy2D_v2(const Copy2D *box) { return runCopy(box, {}); }
Status cuMemcpy2DAsync_v2(const Copy2D *box, Stream *stream) { return runCopy(box, stream); }

Status cuMemsetD8_v2(void *to, uint8_t value, size_t count) { return runFill(to, value, count); }
Status cuMemsetD16_v2(void *to, uint16_t value, size_t count) { return runFill(to, value, count); }
Status cuMemsetD32_v2(void *to, uint32_t value, size_t count) { return runFill(to, value, count); }
Status cuMemsetD8Async(void *to, uint8_t value, size_t count, Stream *stream) {
  return runFill(to, value, count, stream);
}
Status cuMemsetD16Async(void *to, uint16_t value, size_t count, Stream *stream) {
  return runFill(to, value, count, stream);
}
Status cuMemsetD32Async(void *to, uint32_t value, size_t count, Stream *stream) {
  return runFill(to, value, count, stream);
}

// Libraries, which need no context

Status cuLibraryLoadData(Library **library, const void *data) {
  return driverQuery([&](Device &d) { return d.libraries->loadData(library, data); });
}
Status cuLibraryLoadFromFile(Library **library, const char *path) {
  return driverQuery([&](Device &d) { return d.libraries->loadFile(library, path); });
}
Status cuLibraryUnload(Library *library) {
  return driverQuery([&](Device &d) { return d.libraries->unload(library); });
}
Status cuLibraryGetKernel(KernelHandle **kernel, Library *library, const char *name) {
  return driverQuery([&](Device &d) { return d.libraries->findKernel(kernel, library, name); });
}
Status cuLibraryGetModule(Library **module, Library *library) {
  return driverCall(
      [&](Device &) { return library ? give(module, library) : Status::InvalidValue; });
}
Status cuKernelGetFunction(KernelHandle **function, const void *kernel) {
  return driverCall([&](Device &d) {
    KernelHandle *handle = d.libraries->handleOf(kernel);
    return handle ? give(function, handle) : Status::InvalidResourceHandle;
  });
}
Status cuFuncGetModule(Library **module, const void *kernel) {
  return driverCall([&](Device &d) {
    KernelHandle *handle = d.libraries->handleOf(kernel);
    return handle ? give(module, handle->library) : Status::InvalidResourceHandle;
  });
}
Status cuModuleGetLoadingMode(int *mode) {
  constexpr int lazy = 2;
  return give(mode, lazy);
}

// Linking

Status cuLinkCreate_v2(unsigned, const void *, void **, Link **link) {
  return driverCall([&](Device &) { return link ? give(link, new Link) : Status::InvalidValue; });
}
Status cuLinkAddData_v2(Link *link, int, const char *data, size_t size) {
  if (link && data)
    link->inputs.emplace_back(data, size);
  return require(link && data);
}
Status cuLinkAddFile_v2(Link *link, int kind, const char *path) {
  auto file = llvm::MemoryBuffer::getFile(path ? path : "");
  return file ? cuLinkAddData_v2(link, kind, (*file)->getBufferStart(), (*file)->getBufferSize())
              : Status::FileNotFound;
}
Status cuLinkComplete(Link *link, const char **output, size_t *size) {
  return driverCall([&](Device &d) {
    if (!link)
      return Status::InvalidResourceHandle;
    Image image{"link", {}, {link->inputs.begin(), link->inputs.end()}};
    auto module = image.read(d.libraries->architecture());
    if (!module) {
      explain("error: cannot link: " + toString(module.takeError()));
      return Status::InvalidPtx;
    }
    link->output = printModule(**module);
    give(size, link->output.size() + 1);
    return give(output, link->output.c_str());
  });
}
Status cuLinkDestroy(Link *link) {
  Status status = require(link, Status::InvalidResourceHandle);
  delete link;
  return status;
}

// Graphs

Status cuGraphGetEdges(Graph *graph, Node **from, Node **to, size_t *count) {
  return driverCall(
      [&](Device &d) { return d.graphs->listEdges(graph, from, to, nullptr, count); });
}
Status cuGraphAddKernelNode_v2(Node **node, Graph *graph, Node *const *dependencies, size_t count,
                               const KernelNodeParameters2 *given) {
  return withNodeParameters(given, [&](Graphs &graphs, const KernelNodeParameters *parameters) {
    return graphs.addKernel(node, graph, dependencies, count, parameters);
  });
}
Status cuGraphKernelNodeGetParams(Node *node, KernelNodeParameters *parameters) {
  return driverCall([&](Device &d) { return d.graphs->getKernel(node, parameters, true); });
}
Status cuGraphKernelNodeGetParams_v2(Node *node, KernelNodeParameters2 *parameters) {
  KernelNodeParameters common = {};
  Status status = cuGraphKernelNodeGetParams(node, &common);
  return failed(status) ? status
                        : give(parameters, KernelNodeParameters2{common, common.kernel,
                                                                 contextStack().current()});
}
Status cuGraphKernelNodeSetParams_v2(Node *node, const KernelNodeParameters2 *given) {
  return withNodeParameters(given, [&](Graphs &graphs, const KernelNodeParameters *parameters) {
    return graphs.setKernel(node, parameters);
  });
}
Status cuGraphExecKernelNodeSetParams_v2(ExecutableGraph *executable, Node *node,
                                         const KernelNodeParameters2 *given) {
  return withNodeParameters(given, [&](Graphs &graphs, const KernelNodeParameters *parameters) {
    return graphs.setKernel(executable, node, parameters);
  });
}

// Kernels

Status cuFuncGetAttribute(int *value, int attribute, const void *kernel) {
  return driverQuery(
      [&](Device &d) { return d.libraries->getAttribute(kernel, attribute, value); });
}
Status cuKernelSetAttribute(int attribute, int value, const void *kernel) {
  return driverQuery(
      [&](Device &d) { return d.libraries->setAttribute(kernel, attribute, value); });
}
Status cuOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize, const void *pointer,
                                        size_t (*sharedBytesFor)(int), size_t sharedBytes,
                                        int limit) {
  return driverCall([&](Device &d) {
    return d.libraries->withKernel(pointer, [&](Kernel &kernel) {
      int largest = std::min<int>(largestBlock(kernel), limit > 0 ? limit : INT32_MAX);
      int bestBlocks = 0, bestThreads = 0;
      for (int threads = largest; threads > 0; threads = (threads - 1) / warpSize * warpSize) {
        int blocks = blocksPerMultiprocessor(
            kernel, threads, sharedBytesFor ? sharedBytesFor(threads) : sharedBytes);
        if (blocks * threads > bestBlocks * bestThreads)
          std::tie(bestBlocks, bestThreads) = std::pair(blocks, threads);
      }
      give(gridSize, bestBlocks * limits::multiprocessors);
      return give(blockSize, bestThreads);
    });
  });
}
Status cuLaunchKernel(const void *kernel, unsigned gridX, unsigned gridY, unsigned gridZ,
                      unsigned x, unsigned y, unsigned z, unsigned sharedBytes, Stream *stream,
                      void **arguments, void **extra) {
  return launch({kernel, {gridX, gridY, gridZ}, {x, y, z}, sharedBytes, stream, arguments, extra});
}
Status cuLaunchCooperativeKernel(const void *kernel, unsigned gridX, unsigned gridY, unsigned gridZ,
                                 unsigned x, unsigned y, unsigned z, unsigned sharedBytes,
                                 Stream *stream, void **arguments) {
  return launch(
      {kernel, {gridX, gridY, gridZ}, {x, y, z}, sharedBytes, stream, arguments, nullptr, true});
}
Status cuLaunchKernelEx(const LaunchConfiguration<unsigned> *how, const void *kernel,
                        void **arguments, void **extra) {
  if (!how)
    return Status::InvalidValue;
  LaunchRequest request{kernel,      how->grid, how->block, how->sharedBytes,
                        how->stream, arguments, extra};
  applyAttributes(request, {how->attributes, how->attributeCount});
  return launch(request);
}

} // extern "C"
} // namespace ptxopt::emulator
