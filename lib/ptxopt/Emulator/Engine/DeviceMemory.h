// The emulated GPU's address space.
//
// Device memory has addresses that the host has not mapped, so a host that reads it crashes, as it
// does with a GPU. They are not used again, so a stale pointer always faults.

#pragma once

#include "ptxopt/Support/LLVM.h"

#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

namespace ptxopt::emulator {

/// Where the state spaces of a block, a thread and a launch appear among generic addresses.
inline constexpr uint64_t windowSize = uint64_t(1) << 32;
inline constexpr uint64_t sharedWindow = 0x4100'0000'0000;
inline constexpr uint64_t localWindow = sharedWindow + windowSize;
inline constexpr uint64_t parameterWindow = localWindow + windowSize;

enum class MemoryKind : uint8_t {
  Device,
  Variable,
  Constant,
  Code,
  Heap,
  // The host can use these at the same address.
  Managed,
  Pinned,
  Registered,
};

struct Region {
  uint64_t start = 0;
  uint64_t size = 0;
  char *host = nullptr;
  MemoryKind kind = MemoryKind::Device;
  /// Of a variable.
  StringRef name = {};

  bool holds(uint64_t address, uint64_t bytes = 1) const {
    return address - start < size && bytes <= size - (address - start);
  }
  char *hostAddress(uint64_t address) const { return host + (address - start); }
  bool isOnHost() const { return kind >= MemoryKind::Managed; }
  bool isReadOnly() const { return kind == MemoryKind::Constant || kind == MemoryKind::Code; }
};

/// Safe to use from several threads.
class DeviceMemory {
public:
  /// The memory is zeroed. Nothing if there is not enough. A null context is the primary one.
  std::optional<Region> allocate(uint64_t size, MemoryKind kind, StringRef name = {},
                                 const void *context = nullptr);
  /// Lets the device use memory of the host's. Fails if it can use a part of it already.
  bool registerHost(void *start, uint64_t size);
  void release(uint64_t start);
  void releaseAll(const void *context = nullptr);

  std::optional<Region> find(uint64_t address) const;
  static bool isDeviceAddress(uint64_t address);
  /// Says what is near an address at which an access failed. Empty if nothing is.
  std::string describe(uint64_t address) const;

  /// As much as the host has.
  static uint64_t capacity();
  uint64_t used() const;

private:
  struct Allocation : Region {
    void *storage;
    const void *context = nullptr;
  };

  const Region *atOrBelow(uint64_t address) const;
  uint64_t chooseAddress(uint64_t size);

  mutable std::shared_mutex mutex_;
  std::map<uint64_t, Allocation> allocations_;
  uint64_t next_ = 0;
  uint64_t used_ = 0;
};

/// What device code's `malloc` draws on. Safe to use from several threads.
class Heap {
public:
  explicit Heap(DeviceMemory &memory) : memory_(memory) {}

  /// Zero if there is no room.
  uint64_t allocate(uint64_t size, uint64_t alignment = 16);
  /// Fails if `allocate` did not give this address.
  bool release(uint64_t address);

  uint64_t capacity() const { return capacity_; }
  /// Fails once the heap is in use.
  bool setCapacity(uint64_t bytes);
  /// For when all device memory is released.
  void reset();

private:
  static constexpr uint64_t defaultCapacity = 8 << 20;

  DeviceMemory &memory_;
  std::mutex mutex_;
  uint64_t capacity_ = defaultCapacity;
  bool isInUse_ = false;
  /// Sizes by address.
  std::map<uint64_t, uint64_t> free_, taken_;
};

} // namespace ptxopt::emulator
