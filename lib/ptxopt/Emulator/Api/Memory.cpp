#include "ptxopt/Emulator/Api/Memory.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace ptxopt::emulator {

static std::optional<Region> regionOf(Device &device, const void *pointer) {
  return device.machine.memory.find(reinterpret_cast<uint64_t>(pointer));
}

Status allocate(Device &device, void **pointer, size_t size, MemoryKind kind, Async stream) {
  Status status = stream ? device.streams->with(*stream, [](Stream &) { return Status::Success; })
                         : device.streams->checkNoCapture();
  if (!failed(status))
    status = give(pointer, nullptr);
  if (failed(status) || !size)
    return status;
  auto *context = static_cast<const Device::Context *>(contextStack().current());
  std::optional<Region> region = device.machine.memory.allocate(
      size, kind, {}, device.contexts.contains(context) ? context : nullptr);
  return region ? give(pointer, region->start) : Status::MemoryAllocation;
}

Status allocatePitched(Device &device, void **pointer, size_t *pitch, Extent extent) {
  if (failed(give(pitch, llvm::alignTo(extent.width, 512))))
    return Status::InvalidValue;
  size_t size =
      llvm::SaturatingMultiply(llvm::SaturatingMultiply(*pitch, extent.height), extent.depth);
  return allocate(device, pointer, size, MemoryKind::Device);
}

Status release(Device &device, void *pointer, MemoryKind kind, Async stream) {
  if (!pointer)
    return require(kind != MemoryKind::Registered);
  std::optional<Region> region = regionOf(device, pointer);
  if (!region || region->start != reinterpret_cast<uint64_t>(pointer) || !region->name.empty() ||
      (region->kind == MemoryKind::Managed ? MemoryKind::Device : region->kind) != kind)
    return kind == MemoryKind::Registered && !region ? Status::HostMemoryNotRegistered
                                                     : Status::InvalidValue;
  DeviceMemory &memory = device.machine.memory;
  if (stream)
    return device.streams->with(*stream, [&](Stream &own) {
      // A graph may run many times, so its memory stays.
      if (own.capture)
        return Status::Success;
      return device.streams->submit(
          *stream, {Task::Kind::Host, [&memory, start = region->start] { memory.release(start); }});
    });
  Status status = device.streams->checkNoCapture();
  if (!failed(status))
    status = device.wait(device.lastTicket());
  if (!failed(status))
    memory.release(region->start);
  return status;
}

Status registerHost(Device &device, void *pointer, size_t size) {
  if (!pointer || !size || DeviceMemory::isDeviceAddress(reinterpret_cast<uint64_t>(pointer)))
    return Status::InvalidValue;
  return require(device.machine.memory.registerHost(pointer, size),
                 Status::HostMemoryAlreadyRegistered);
}

Status mappedAddress(Device &device, void **onDevice, void *onHost) {
  std::optional<Region> region = regionOf(device, onHost);
  return region && region->isOnHost() ? give(onDevice, onHost) : Status::InvalidValue;
}

Status memoryInfo(Device &device, size_t *free, size_t *total) {
  give(free, DeviceMemory::capacity() - device.machine.memory.used());
  give(total, DeviceMemory::capacity());
  return Status::Success;
}

Status checkManaged(Device &device, const void *pointer, size_t size) {
  std::optional<Region> region = regionOf(device, pointer);
  return require(region && region->kind == MemoryKind::Managed &&
                 region->holds(reinterpret_cast<uint64_t>(pointer), size));
}

namespace {

/// One side of a copy.
struct Side {
  /// Null if the memory is not there.
  char *host = nullptr;
  bool isPageable = false;
  bool isOnHost = false;
};

Side locate(Device &device, Rectangle place, Extent extent, bool mustBeMapped) {
  uint64_t bytes =
      llvm::SaturatingAdd(place.offsetOf(extent.height - 1, extent.depth - 1), extent.width);
  std::optional<Region> region = device.machine.memory.find(place.start);
  if (region && region->holds(place.start, bytes) && region->kind != MemoryKind::Code)
    return {region->hostAddress(place.start), false, region->isOnHost()};
  if (region || mustBeMapped || DeviceMemory::isDeviceAddress(place.start))
    return {};
  return {reinterpret_cast<char *>(place.start), true, true};
}

bool isEmpty(Extent extent) { return !extent.width || !extent.height || !extent.depth; }

void forEachRow(Extent extent, function_ref<void(size_t row, size_t slice)> visit) {
  for (size_t slice = 0; slice < extent.depth; ++slice)
    for (size_t row = 0; row < extent.height; ++row)
      visit(row, slice);
}

} // namespace

Status copy(Device &device, Rectangle to, Rectangle from, Extent extent, Direction direction,
            Async stream) {
  using enum Direction;
  if (direction < HostToHost || direction > Default)
    return Status::InvalidMemcpyDirection;
  if (isEmpty(extent))
    return Status::Success;
  if (extent.height > 1 && extent.width > std::min(to.pitch, from.pitch))
    return Status::InvalidPitchValue;
  Side target =
      locate(device, to, extent, direction == HostToDevice || direction == DeviceToDevice);
  Side source =
      locate(device, from, extent, direction == DeviceToHost || direction == DeviceToDevice);
  if (!target.host || !source.host)
    return Status::InvalidValue;
  auto copyRows = [=] {
    forEachRow(extent, [&](size_t row, size_t slice) {
      std::memmove(target.host + to.offsetOf(row, slice), source.host + from.offsetOf(row, slice),
                   extent.width);
    });
  };
  bool waits = !stream || target.isPageable || source.isPageable;
  return device.streams->submit(stream.value_or(nullptr), {Task::Kind::Copy, copyRows},
                                waits ? Streams::Timing::BeforeReturning
                                      : Streams::Timing::AtOnceIfIdle);
}

Status fill(Device &device, Rectangle to, Extent extent, uint32_t value, unsigned valueBytes,
            Async stream) {
  if (isEmpty(extent))
    return Status::Success;
  Side target = locate(device, to, extent, true);
  if (!target.host || to.start % valueBytes || (extent.height > 1 && extent.width > to.pitch))
    return Status::InvalidValue;
  auto fillRows = [=] {
    forEachRow(extent, [&](size_t row, size_t slice) {
      char *start = target.host + to.offsetOf(row, slice);
      if (valueBytes == 1)
        std::memset(start, int(value), extent.width);
      else if (valueBytes == 2)
        std::fill_n(reinterpret_cast<uint16_t *>(start), extent.width / 2, value);
      else
        std::fill_n(reinterpret_cast<uint32_t *>(start), extent.width / 4, value);
    });
  };
  return device.streams->submit(stream.value_or(nullptr), {Task::Kind::Fill, fillRows},
                                !stream && target.isOnHost ? Streams::Timing::BeforeReturning
                                                           : Streams::Timing::AtOnceIfIdle);
}

} // namespace ptxopt::emulator
