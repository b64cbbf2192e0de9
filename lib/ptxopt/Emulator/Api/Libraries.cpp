#include "ptxopt/Emulator/Api/Libraries.h"

#include "ptxopt/Emulator/Api/Settings.h"
#include "ptxopt/Emulator/Api/Streams.h"
#include "ptxopt/Emulator/Engine/Reports.h"
#include "ptxopt/IR/Module.h"
#include "ptxopt/Support/Demangle.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <cstring>

namespace ptxopt::emulator {

Architecture Libraries::architecture() {
  if (!architecture_)
    architecture_ = Architecture::parse(setting(settings::architecture));
  if (!architecture_) {
    architecture_ = {90};
    libraries_.forEach([&](Library &library) {
      architecture_->number = std::max(architecture_->number,
                                       library.image.oldestPtx().value_or(Architecture()).number);
    });
  }
  return *architecture_;
}

Library *Libraries::registerImage(const void *wrapper, StringRef file) {
  std::string name = llvm::sys::path::filename(file).str();
  if (unsigned earlier = nameCounts_[name]++)
    name += "." + std::to_string(earlier + 1);
  return libraries_.add({Image::at(wrapper, name)});
}

KernelHandle &Libraries::handleFor(Library &library, StringRef name) {
  auto [found, isNew] = library.kernels.try_emplace(name.str(), KernelHandle{&library, name.str()});
  if (isNew)
    kernels_.emplace(&found->second, &found->second);
  return found->second;
}

void Libraries::registerKernel(Library &library, const void *stub, StringRef name) {
  kernels_.emplace(stub, &handleFor(library, name));
}

void Libraries::registerVariable(Library &library, const void *shadow, StringRef name) {
  variables_.emplace(shadow, std::pair(&library, name.str()));
}

Status Libraries::load(Library &library) {
  if (library.program)
    return Status::Success;
  if (Error error = library.image.load(device_.machine, architecture()).moveInto(library.program)) {
    explain("error: cannot load '" + library.image.name + "': " + toString(std::move(error)));
    return Status::InvalidPtx;
  }
  for (auto &[pointer, name] : library.managed)
    if (std::optional<Region> variable = library.program->variable(name)) {
      *pointer = variable->host;
      registerVariable(library, variable->host, name);
    }
  return Status::Success;
}

Status Libraries::loadCopy(Library **handle, const Image &image) {
  Library &library = *libraries_.add({{image.name}});
  library.image.whole = library.copies.emplace_back(image.whole);
  for (StringRef unit : image.units)
    library.image.units.emplace_back(library.copies.emplace_back(unit));
  Status status = load(library);
  if (failed(status))
    libraries_.erase(&library);
  else
    *handle = &library;
  return status;
}

Status Libraries::loadData(Library **library, const void *data) {
  if (!library || !data)
    return Status::InvalidValue;
  return loadCopy(library, Image::at(data, "module" + std::to_string(++nameCounts_[""])));
}

Status Libraries::loadFile(Library **library, const char *path) {
  if (!library || !path)
    return Status::InvalidValue;
  auto file = llvm::MemoryBuffer::getFile(path);
  StringRef name = path;
  name.consume_back(".ptx");
  return file ? loadCopy(library, {name.str(), (*file)->getBuffer()}) : Status::FileNotFound;
}

Status Libraries::unload(Library *library) {
  if (!libraries_.contains(library))
    return Status::InvalidResourceHandle;
  if (library->program)
    device_.wait(device_.lastTicket());
  if (device_.machine.trace)
    device_.machine.trace->forgetInstructions();
  std::erase_if(kernels_, [&](const auto &entry) { return entry.second->library == library; });
  std::erase_if(variables_, [&](const auto &entry) { return entry.second.first == library; });
  libraries_.erase(library);
  return Status::Success;
}

void Libraries::reset() {
  if (device_.machine.trace)
    device_.machine.trace->forgetInstructions();
  libraries_.forEach([](Library &library) { library.program.reset(); });
}

Status Libraries::findKernel(KernelHandle **handle, Library *library, const char *name) {
  if (!libraries_.contains(library))
    return Status::InvalidResourceHandle;
  if (Status status = name ? load(*library) : Status::InvalidValue; failed(status))
    return status;
  return library->program->kernel(name) ? give(handle, &handleFor(*library, name))
                                        : Status::SymbolNotFound;
}

Status Libraries::findVariable(Library *library, const char *name, void **address, size_t *size) {
  if (!libraries_.contains(library))
    return Status::InvalidResourceHandle;
  if (Status status = name ? load(*library) : Status::InvalidValue; failed(status))
    return status;
  std::optional<Region> variable = library->program->variable(name);
  if (!variable)
    return Status::SymbolNotFound;
  give(address, variable->start);
  give(size, variable->size);
  return Status::Success;
}

KernelHandle *Libraries::handleOf(const void *kernel) const {
  auto found = kernels_.lower_bound(kernel);
  return found != kernels_.end() && found->first == kernel ? found->second : nullptr;
}

Status Libraries::withKernel(const void *pointer, function_ref<Status(Kernel &)> use) {
  KernelHandle *handle = handleOf(pointer);
  if (!handle)
    return pointer ? Status::InvalidResourceHandle : Status::InvalidDeviceFunction;
  if (Status status = load(*handle->library); failed(status))
    return status;
  Kernel *kernel = handle->library->program->kernel(handle->name);
  if (!kernel && !handle->library->image.units.empty())
    stop("the kernel '" + demangle(handle->name) +
         "' has no PTX, and machine code is not emulated. Build its unit with -arch=sm_90");
  return kernel ? use(*kernel) : Status::SymbolNotFound;
}

Status Libraries::withVariable(const void *shadow, function_ref<Status(const Region &)> use) {
  auto found = variables_.lower_bound(shadow);
  if (found == variables_.end() || found->first != shadow)
    return Status::InvalidSymbol;
  auto &[library, name] = found->second;
  if (Status status = load(*library); failed(status))
    return status;
  std::optional<Region> variable = library->program->variable(name);
  return variable ? use(*variable) : Status::InvalidSymbol;
}

void applyAttributes(LaunchRequest &request, ArrayRef<LaunchAttribute> attributes) {
  enum { Cooperative = 2, ClusterSize = 4, ProgrammaticEvent = 7, CompletionEvent = 12 };
  for (const auto &[id, value] : attributes) {
    if (id == Cooperative)
      request.isCooperative = value[0];
    else if (id == ClusterSize && Dim3{value[0], value[1], value[2]}.count() > 1)
      stop("a launch asks for clusters of blocks, which are not emulated");
    else if (id == ProgrammaticEvent || id == CompletionEvent)
      stop("a launch asks for an event of its own, which is not emulated");
  }
}

static bool gatherArguments(const LaunchRequest &request, Launch &launch) {
  enum : uintptr_t { End, Buffer, BufferSize };
  launch.arguments.resize(launch.kernel->parameterBytes());
  if (request.arguments) {
    for (auto [index, parameter] : llvm::enumerate(launch.kernel->parameters()))
      std::memcpy(launch.arguments.data() + parameter.offset, request.arguments[index],
                  parameter.size);
    return !request.extra;
  }
  const char *buffer = nullptr;
  size_t size = 0;
  for (void **option = request.extra; option && *option; option += 2) {
    if (uintptr_t(option[0]) == Buffer)
      buffer = static_cast<const char *>(option[1]);
    else if (uintptr_t(option[0]) == BufferSize)
      size = *static_cast<const size_t *>(option[1]);
  }
  if (!buffer || size < launch.arguments.size())
    return launch.arguments.empty();
  std::copy_n(buffer, launch.arguments.size(), launch.arguments.begin());
  return true;
}

Status Libraries::prepare(KernelCall &call, const LaunchRequest &request, Status forBadShape) {
  KernelHandle *handle = handleOf(request.kernel);
  if (!handle)
    explain("error: a launch of 0x" + Twine::utohexstr(uintptr_t(request.kernel)) +
            ", which is not the host's address of a kernel");
  return withKernel(request.kernel, [&](Kernel &kernel) {
    if (kernel.directive(".reqnctapercluster").value_or(Dim3()).count() > 1)
      stop("the kernel '" + kernel.name() + "' needs clusters of blocks, which are not emulated");
    Launch launch{&kernel, request.grid, request.block, request.sharedBytes};
    launch.isCooperative = request.isCooperative;
    if (auto found = device_.limits.find(stackSizeLimit); found != device_.limits.end())
      launch.stackLimit = found->second;
    if (std::optional<LaunchProblem> problem = checkLaunch(launch)) {
      explain("error: " + problem->reason);
      return std::array{forBadShape, Status::InvalidValue, Status::LaunchOutOfResources,
                        Status::CooperativeLaunchTooLarge}[size_t(problem->kind)];
    }
    if (!gatherArguments(request, launch))
      return Status::InvalidValue;
    // The driver makes room for a kernel that needs more, and leaves it so.
    device_.limits[stackSizeLimit] = std::max(launch.stackLimit, kernel.stackBytes());
    call = {request.kernel, handle, handle->library->program, std::move(launch)};
    return Status::Success;
  });
}

Status Libraries::launch(const LaunchRequest &request, Status forBadShape) {
  KernelCall call;
  Status status = prepare(call, request, forBadShape);
  return failed(status) ? status : device_.streams->submit(request.stream, Task(std::move(call)));
}

namespace {
enum KernelAttribute {
  MaxThreads,
  SharedBytes,
  ConstantBytes,
  LocalBytes,
  Registers,
  PtxTarget,
  BinaryTarget,
  MaxDynamicShared = 8,
  Carveout,
  LastAttribute = 15,
};
} // namespace

Status Libraries::getAttribute(const void *pointer, int attribute, int *value) {
  return withKernel(pointer, [&](Kernel &kernel) {
    switch (attribute) {
    case MaxThreads:
      return give(value, largestBlock(kernel));
    case SharedBytes:
      return give(value, kernel.staticShared());
    case ConstantBytes:
      return give(value, kernel.program().constantBank().size);
    case LocalBytes:
      return give(value, kernel.stackBytes());
    case Registers:
      return give(value, kernel.registers());
    case PtxTarget:
      return give(value, kernel.program().module().architecture().value_or(architecture()).number);
    case BinaryTarget:
      return give(value, architecture().number);
    case MaxDynamicShared:
      return give(value, kernel.dynamicSharedLimit);
    case Carveout:
      return give(value, kernel.sharedCarveout);
    default:
      return attribute > 0 && attribute <= LastAttribute ? give(value, 0) : Status::InvalidValue;
    }
  });
}

Status Libraries::setAttribute(const void *pointer, int attribute, int value) {
  return withKernel(pointer, [&](Kernel &kernel) {
    if (attribute == MaxDynamicShared && value >= 0 &&
        value + kernel.staticShared() <= limits::sharedPerBlockOptIn)
      return give(&kernel.dynamicSharedLimit, value);
    if (attribute == Carveout && value >= -1 && value <= 100)
      return give(&kernel.sharedCarveout, value);
    if (attribute > Carveout && attribute <= LastAttribute)
      stop("the kernel '" + kernel.name() + "' is set up for clusters, which are not emulated");
    return Status::InvalidValue;
  });
}

Status Libraries::occupancy(int *blocks, const void *pointer, int threads, size_t sharedBytes) {
  return withKernel(pointer, [&](Kernel &kernel) {
    return threads > 0 ? give(blocks, blocksPerMultiprocessor(kernel, threads, sharedBytes))
                       : Status::InvalidValue;
  });
}

} // namespace ptxopt::emulator
