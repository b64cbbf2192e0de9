// The calls that only the runtime has.

#include "ptxopt/Emulator/Api/Libraries.h"
#include "ptxopt/Emulator/Api/Memory.h"

#include <cstring>
#include <dlfcn.h>

namespace ptxopt::emulator {
namespace {

struct CallConfiguration {
  Dim3 grid, block;
  size_t sharedBytes;
  Stream *stream;
};

/// That of the library which the program's device code was last registered with.
std::atomic<int> runtimeVersion = 13000;

/// The arguments of one launch may launch too.
thread_local std::array<CallConfiguration, 16> configurations;
thread_local size_t configurationCount = 0;

struct PitchedPointer {
  char *pointer;
  size_t pitch, width, height;

  Rectangle at(Extent position) const {
    return {pointer + (position.depth * height + position.height) * pitch + position.width, pitch,
            height};
  }
};

struct Copy3D {
  void *sourceArray;
  Extent sourcePosition;
  PitchedPointer source;
  void *targetArray;
  Extent targetPosition;
  PitchedPointer target;
  Extent extent;
  Direction direction;
};

struct PointerAttributes {
  enum Type : int { Unregistered, Host, OnDevice, Managed } type;
  int device;
  const void *devicePointer, *hostPointer;
};

/// CUDA 12 and 13 agree on this much of cudaFuncAttributes.
struct FunctionAttributes {
  size_t sharedBytes, constantBytes, localBytes;
  int maxThreads;
  /// The attributes from the count of registers on, in the driver's order.
  std::array<int, 12> rest;
};

/// Registration is no use of CUDA, so a program may still fork after it.
template <class F> auto withLibraries(F use) {
  Device &device = Device::get();
  std::scoped_lock lock(device.mutex);
  return use(*device.libraries);
}

Status checkOrdinal(int ordinal) { return require(ordinal == 0, Status::InvalidDevice); }

Status launch(const LaunchRequest &request) {
  Status forBadShape = runtimeVersion < 13000 ? Status::InvalidConfiguration : Status::InvalidValue;
  return runtimeCall([&](Device &d) { return d.libraries->launch(request, forBadShape); });
}

Status runCopy(Rectangle to, Rectangle from, Extent extent, Direction direction,
               Async stream = {}) {
  return runtimeCall([&](Device &d) { return copy(d, to, from, extent, direction, stream); });
}

Status runFill(Rectangle to, Extent extent, int value, Async stream = {}) {
  return runtimeCall([&](Device &d) { return fill(d, to, extent, value, 1, stream); });
}

Status runCopy(const Copy3D *box, Async stream) {
  if (!box || box->sourceArray || box->targetArray)
    return lastError() = Status::InvalidValue;
  return runCopy(box->target.at(box->targetPosition), box->source.at(box->sourcePosition),
                 box->extent, box->direction, stream);
}

Status copySymbol(const void *shadow, size_t offset, const void *other, size_t size,
                  Direction direction, bool isToSymbol, Async stream) {
  return runtimeCall([&](Device &d) {
    return d.libraries->withVariable(shadow, [&](const Region &variable) {
      if (direction == Direction::HostToHost ||
          direction == (isToSymbol ? Direction::DeviceToHost : Direction::HostToDevice))
        return Status::InvalidMemcpyDirection;
      if (size && !variable.holds(variable.start + offset, size))
        return Status::InvalidValue;
      const auto *own = reinterpret_cast<const void *>(variable.start + offset);
      return copy(d, isToSymbol ? own : other, isToSymbol ? other : own, {size}, direction, stream);
    });
  });
}

} // namespace

extern "C" {

// What nvcc's and clang's host code calls

// NOLINTBEGIN(bugprone-reserved-identifier)
Library *__cudaRegisterFatBinary(const void *wrapper) {
  // This waits for a thread that is loading a library, whose constructors may need the device.
  Dl_info info = {};
  const char *file = dladdr(wrapper, &info) ? info.dli_fname : program_invocation_name;
  return withLibraries([&](Libraries &all) { return all.registerImage(wrapper, file); });
}
void __cudaNoteRuntimeVersion(int version) { runtimeVersion = version; }
void __cudaUnregisterFatBinary(Library *library) {
  if (!isInForkedChild())
    withLibraries([&](Libraries &all) { return all.unload(library); });
}
void __cudaRegisterFunction(Library *library, const void *stub, const char *, const char *name) {
  withLibraries([&](Libraries &all) { all.registerKernel(*library, stub, name); });
}
void __cudaRegisterVar(Library *library, const void *shadow, const char *, const char *name) {
  withLibraries([&](Libraries &all) { all.registerVariable(*library, shadow, name); });
}
void __cudaRegisterManagedVar(Library *library, void **pointer, const char *, const char *name) {
  withLibraries([&](Libraries &) { library->managed.emplace_back(pointer, name); });
}
char __cudaInitModule(Library *library) {
  return !failed(runtimeCall([&](Device &d) { return d.libraries->load(*library); }));
}
unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t sharedBytes, Stream *stream) {
  if (configurationCount == configurations.size())
    stop("launches are nested too deeply in each other's arguments");
  configurations[configurationCount++] = {grid, block, sharedBytes, stream};
  return 0;
}
Status __cudaPopCallConfiguration(Dim3 *grid, Dim3 *block, size_t *sharedBytes, Stream **stream) {
  if (!configurationCount)
    return lastError() = Status::MissingConfiguration;
  const CallConfiguration &last = configurations[--configurationCount];
  std::tie(*grid, *block, *sharedBytes, *stream) =
      std::tie(last.grid, last.block, last.sharedBytes, last.stream);
  return Status::Success;
}
// NOLINTEND(bugprone-reserved-identifier)

// The device

Status cudaGetDeviceCount(int *count) {
  return runtimeQuery([&](Device &) { return give(count, 1); });
}
Status cudaGetDevice(int *ordinal) {
  return runtimeQuery([&](Device &) { return give(ordinal, 0); });
}
Status cudaChooseDevice(int *ordinal, const void *) { return cudaGetDevice(ordinal); }
Status cudaSetDevice(int ordinal) {
  return runtimeCall([&](Device &) { return checkOrdinal(ordinal); });
}
Status cudaSetDeviceFlags(unsigned flags) {
  return runtimeCall([&](Device &d) { return give(&d.flags, flags); });
}
Status cudaGetDeviceFlags(unsigned *flags) {
  constexpr unsigned mapsHost = 8;
  return runtimeQuery([&](Device &d) { return give(flags, d.flags | mapsHost); });
}
Status cudaDeviceGetAttribute(int *value, int attribute, int ordinal) {
  return runtimeQuery([&](Device &d) {
    return ordinal ? Status::InvalidDevice : getDeviceAttribute(d, value, attribute);
  });
}
Status cudaDeviceCanAccessPeer(int *can, int ordinal, int peer) {
  return runtimeQuery(
      [&](Device &) { return ordinal || peer ? Status::InvalidDevice : give(can, 0); });
}
Status cudaDeviceReset() {
  return runtimeQuery([](Device &d) {
    d.reset();
    return Status::Success;
  });
}

// Memory

Status cudaMalloc(void **pointer, size_t size) {
  return runtimeCall([&](Device &d) { return allocate(d, pointer, size, MemoryKind::Device); });
}
Status cudaMalloc3D(PitchedPointer *box, Extent extent) {
  return runtimeCall([&](Device &d) {
    void *pointer = nullptr;
    size_t pitch = 0;
    Status status = box ? allocatePitched(d, &pointer, &pitch, extent) : Status::InvalidValue;
    give(box, PitchedPointer{static_cast<char *>(pointer), pitch, extent.width, extent.height});
    return status;
  });
}
Status cudaPointerGetAttributes(PointerAttributes *attributes, const void *pointer) {
  return runtimeCall([&](Device &d) {
    using enum PointerAttributes::Type;
    std::optional<Region> region = d.machine.memory.find(reinterpret_cast<uint64_t>(pointer));
    if (!region || region->kind == MemoryKind::Code)
      return give(attributes, PointerAttributes{Unregistered, -2, nullptr, pointer});
    auto type = region->kind == MemoryKind::Managed ? Managed
                : region->isOnHost()                ? Host
                                                    : OnDevice;
    return give(attributes,
                PointerAttributes{type, 0, pointer, region->isOnHost() ? pointer : nullptr});
  });
}

Status cudaMemcpy(void *to, const void *from, size_t size, Direction direction) {
  return runCopy(to, from, {size}, direction);
}
Status cudaMemcpyAsync(void *to, const void *from, size_t size, Direction direction,
                       Stream *stream) {
  return runCopy(to, from, {size}, direction, stream);
}
Status cudaMemcpy2D(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width,
                    size_t height, Direction direction) {
  return runCopy({to, toPitch}, {from, fromPitch}, {width, height}, direction);
}
Status cudaMemcpy2DAsync(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width,
                         size_t height, Direction direction, Stream *stream) {
  return runCopy({to, toPitch}, {from, fromPitch}, {width, height}, direction, stream);
}
Status cudaMemcpy3D(const Copy3D *box) { return runCopy(box, {}); }
Status cudaMemcpy3DAsync(const Copy3D *box, Stream *stream) { return runCopy(box, stream); }
Status cudaMemcpyPeer(void *to, int, const void *from, int, size_t size) {
  return runCopy(to, from, {size}, Direction::DeviceToDevice);
}
Status cudaMemcpyPeerAsync(void *to, int, const void *from, int, size_t size, Stream *stream) {
  return runCopy(to, from, {size}, Direction::DeviceToDevice, stream);
}

Status cudaMemset(void *to, int value, size_t size) { return runFill(to, {size}, value); }
Status cudaMemsetAsync(void *to, int value, size_t size, Stream *stream) {
  return runFill(to, {size}, value, stream);
}
Status cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
  return runFill({to, pitch}, {width, height}, value);
}
Status cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                         Stream *stream) {
  return runFill({to, pitch}, {width, height}, value, stream);
}
Status cudaMemset3D(PitchedPointer to, int value, Extent extent) {
  return runFill(to.at({0, 0, 0}), extent, value);
}
Status cudaMemset3DAsync(PitchedPointer to, int value, Extent extent, Stream *stream) {
  return runFill(to.at({0, 0, 0}), extent, value, stream);
}

// Symbols

Status cudaMemcpyToSymbol(const void *shadow, const void *from, size_t size, size_t offset,
                          Direction direction) {
  return copySymbol(shadow, offset, from, size, direction, true, {});
}
Status cudaMemcpyToSymbolAsync(const void *shadow, const void *from, size_t size, size_t offset,
                               Direction direction, Stream *stream) {
  return copySymbol(shadow, offset, from, size, direction, true, stream);
}
Status cudaMemcpyFromSymbol(void *to, const void *shadow, size_t size, size_t offset,
                            Direction direction) {
  return copySymbol(shadow, offset, to, size, direction, false, {});
}
Status cudaMemcpyFromSymbolAsync(void *to, const void *shadow, size_t size, size_t offset,
                                 Direction direction, Stream *stream) {
  return copySymbol(shadow, offset, to, size, direction, false, stream);
}
Status cudaGetSymbolAddress(void **address, const void *shadow) {
  return runtimeCall([&](Device &d) {
    return d.libraries->withVariable(shadow,
                                     [&](const Region &own) { return give(address, own.start); });
  });
}
Status cudaGetSymbolSize(size_t *size, const void *shadow) {
  return runtimeCall([&](Device &d) {
    return d.libraries->withVariable(shadow,
                                     [&](const Region &own) { return give(size, own.size); });
  });
}

// Streams and events

Status cudaStreamCreate(Stream **stream) {
  return runtimeCall([&](Device &d) { return d.streams->create(stream, 0, 0); });
}
Status cudaEventCreate(Event **event) {
  return runtimeCall([&](Device &d) { return d.streams->createEvent(event, 0); });
}

// Graphs

/// CUDA 12 has no parameter for the edges' data.
Status cudaGraphGetEdges(Graph *graph, Node **from, Node **to, void *fourth, size_t *fifth) {
  return runtimeCall([&](Device &d) {
    return runtimeVersion < 13000
               ? d.graphs->listEdges(graph, from, to, nullptr, static_cast<size_t *>(fourth))
               : d.graphs->listEdges(graph, from, to, static_cast<EdgeData *>(fourth), fifth);
  });
}
Status cudaGraphKernelNodeGetParams(Node *node, KernelNodeParameters *parameters) {
  return runtimeCall([&](Device &d) { return d.graphs->getKernel(node, parameters, false); });
}

// Kernels

Status cudaGetKernel(KernelHandle **kernel, const void *stub) {
  return runtimeQuery([&](Device &d) {
    KernelHandle *handle = d.libraries->handleOf(stub);
    return handle ? give(kernel, handle) : Status::InvalidDeviceFunction;
  });
}
Status cudaGetFuncBySymbol(KernelHandle **kernel, const void *stub) {
  Status status = runtimeCall([](Device &) { return Status::Success; });
  return failed(status) ? status : cudaGetKernel(kernel, stub);
}
Status cudaFuncGetAttributes(FunctionAttributes *attributes, const void *kernel) {
  return runtimeCall([&](Device &d) {
    std::array<int, 16> all = {};
    for (auto [index, value] : llvm::enumerate(all))
      if (Status status = d.libraries->getAttribute(kernel, index, &value); failed(status))
        return status;
    FunctionAttributes found = {size_t(all[1]), size_t(all[2]), size_t(all[3]), all[0], {}};
    std::copy(all.begin() + 4, all.end(), found.rest.begin());
    return give(attributes, found);
  });
}
Status cudaLaunchKernel(const void *kernel, Dim3 grid, Dim3 block, void **arguments,
                        size_t sharedBytes, Stream *stream) {
  return launch({kernel, grid, block, sharedBytes, stream, arguments});
}
Status cudaLaunchCooperativeKernel(const void *kernel, Dim3 grid, Dim3 block, void **arguments,
                                   size_t sharedBytes, Stream *stream) {
  return launch({kernel, grid, block, sharedBytes, stream, arguments, nullptr, true});
}
Status cudaLaunchKernelExC(const LaunchConfiguration<size_t> *how, const void *kernel,
                           void **arguments) {
  if (!how)
    return lastError() = Status::InvalidValue;
  LaunchRequest request{kernel, how->grid, how->block, how->sharedBytes, how->stream, arguments};
  applyAttributes(request, {how->attributes, how->attributeCount});
  return launch(request);
}

} // extern "C"
} // namespace ptxopt::emulator
