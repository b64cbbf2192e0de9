// Allocating, copying and filling, for both interfaces.

#pragma once

#include "ptxopt/Emulator/Api/Streams.h"

namespace ptxopt::emulator {

/// cudaMemcpyKind.
enum class Direction : int { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Default };

/// In bytes, rows and slices.
struct Extent {
  size_t width, height = 1, depth = 1;
};

/// Where rows of bytes lie.
struct Rectangle {
  Rectangle(const void *start, size_t pitch = 0, size_t rowsPerSlice = 0)
      : start(reinterpret_cast<uint64_t>(start)), pitch(pitch), rowsPerSlice(rowsPerSlice) {}

  uint64_t start;
  size_t pitch, rowsPerSlice;

  uint64_t offsetOf(size_t row, size_t slice) const { return (slice * rowsPerSlice + row) * pitch; }
};

/// The stream of an asynchronous call.
using Async = std::optional<Stream *>;

Status allocate(Device &device, void **pointer, size_t size, MemoryKind kind, Async stream = {});
Status allocatePitched(Device &device, void **pointer, size_t *pitch, Extent extent);
/// `kind` is Device, which also stands for Managed, or else Pinned or Registered.
Status release(Device &device, void *pointer, MemoryKind kind, Async stream = {});
Status registerHost(Device &device, void *pointer, size_t size);
Status mappedAddress(Device &device, void **onDevice, void *onHost);
Status memoryInfo(Device &device, size_t *free, size_t *total);
/// For hints, which only check that the memory is managed.
Status checkManaged(Device &device, const void *pointer, size_t size);

Status copy(Device &device, Rectangle to, Rectangle from, Extent extent, Direction direction,
            Async stream = {});
/// Repeats the lowest `valueBytes` of `value`.
Status fill(Device &device, Rectangle to, Extent extent, uint32_t value, unsigned valueBytes,
            Async stream = {});

} // namespace ptxopt::emulator
