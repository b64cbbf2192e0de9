#include "ptxopt/Emulator/Engine/DeviceMemory.h"

#include "ptxopt/Support/Demangle.h"

#include "llvm/Support/MathExtras.h"

#include <cstdlib>
#include <unistd.h>

namespace ptxopt::emulator {

/// Linux, and AddressSanitizer too, put nothing here.
static constexpr uint64_t firstAddress = 0x2000'0000'0000, lastAddress = 0x4000'0000'0000;
static constexpr uint64_t alignment = 512;
/// Keeps a short overrun from landing in the next allocation.
static constexpr uint64_t gap = 1 << 16;

uint64_t DeviceMemory::capacity() {
  return uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

uint64_t DeviceMemory::used() const {
  std::shared_lock lock(mutex_);
  return used_;
}

bool DeviceMemory::isDeviceAddress(uint64_t address) {
  return address >= firstAddress && address < lastAddress;
}

uint64_t DeviceMemory::chooseAddress(uint64_t size) {
  for (;;) {
    if (!isDeviceAddress(next_) || !isDeviceAddress(next_ + size))
      next_ = firstAddress;
    uint64_t start = next_;
    const Region *last = atOrBelow(start + size);
    bool isFree = !last || last->start + last->size <= start;
    next_ = llvm::alignTo((isFree ? start + size : last->start + last->size) + gap, alignment);
    if (isFree)
      return start;
  }
}

std::optional<Region> DeviceMemory::allocate(uint64_t size, MemoryKind kind, StringRef name,
                                             const void *context) {
  std::unique_lock lock(mutex_);
  if (size > capacity() - used_)
    return std::nullopt;
  // An aligned load may reach past the last byte.
  void *storage = std::calloc(size + 2 * alignment, 1);
  if (!storage)
    return std::nullopt;
  uint64_t host = llvm::alignTo(reinterpret_cast<uint64_t>(storage), alignment);
  Region region{host, size, reinterpret_cast<char *>(host), kind, name};
  if (!region.isOnHost())
    region.start = chooseAddress(size);
  allocations_[region.start] = {region, storage, context};
  used_ += size;
  return region;
}

bool DeviceMemory::registerHost(void *start, uint64_t size) {
  std::unique_lock lock(mutex_);
  Region region{reinterpret_cast<uint64_t>(start), size, static_cast<char *>(start),
                MemoryKind::Registered};
  const Region *last = atOrBelow(region.start + size - 1);
  if (last && last->start + last->size > region.start)
    return false;
  allocations_[region.start] = {region, nullptr};
  return true;
}

void DeviceMemory::release(uint64_t start) {
  std::unique_lock lock(mutex_);
  auto node = allocations_.extract(start);
  if (node && node.mapped().storage) {
    used_ -= node.mapped().size;
    std::free(node.mapped().storage);
  }
}

void DeviceMemory::releaseAll(const void *context) {
  std::unique_lock lock(mutex_);
  std::erase_if(allocations_, [&](const auto &entry) {
    const Allocation &allocation = entry.second;
    if (allocation.context == context && allocation.storage) {
      used_ -= allocation.size;
      std::free(allocation.storage);
    }
    return allocation.context == context;
  });
}

const Region *DeviceMemory::atOrBelow(uint64_t address) const {
  auto after = allocations_.upper_bound(address);
  return after == allocations_.begin() ? nullptr : &std::prev(after)->second;
}

std::optional<Region> DeviceMemory::find(uint64_t address) const {
  std::shared_lock lock(mutex_);
  const Region *region = atOrBelow(address);
  return region && region->holds(address) ? std::optional(*region) : std::nullopt;
}

static std::string nameOf(const Region &region) {
  std::string size = " of " + std::to_string(region.size) + " bytes";
  if (region.kind == MemoryKind::Constant)
    return "the constant memory" + size;
  if (region.kind == MemoryKind::Heap)
    return "the heap" + size;
  if (region.kind == MemoryKind::Code)
    return "the code of '" + demangle(region.name) + "'";
  return region.name.empty() ? "an allocation" + size
                             : "the variable '" + demangle(region.name) + "'" + size;
}

std::string DeviceMemory::describe(uint64_t address) const {
  std::shared_lock lock(mutex_);
  bool isOnDevice = isDeviceAddress(address);
  uint64_t reach = isOnDevice ? gap / 2 : alignment / 2;
  if (const Region *below = atOrBelow(address);
      below && address - below->start < below->size + reach)
    return "at offset " + std::to_string(address - below->start) + " of " + nameOf(*below);
  if (auto above = allocations_.upper_bound(address);
      isOnDevice && above != allocations_.end() && above->first - address < reach)
    return std::to_string(above->first - address) + " bytes before " + nameOf(above->second);
  return isOnDevice ? "device memory that was freed, or is far outside its allocation" : "";
}

uint64_t Heap::allocate(uint64_t size, uint64_t alignment) {
  std::scoped_lock lock(mutex_);
  if (!std::exchange(isInUse_, true))
    if (std::optional<Region> region = memory_.allocate(capacity_, MemoryKind::Heap))
      free_[region->start] = region->size;
  if (size > capacity_)
    return 0;
  size = llvm::alignTo(std::max<uint64_t>(size, 1), 16);
  for (auto [start, room] : free_) {
    uint64_t address = llvm::alignTo(start, alignment);
    if (address + size > start + room)
      continue;
    free_.erase(start);
    if (address > start)
      free_[start] = address - start;
    if (address + size < start + room)
      free_[address + size] = start + room - address - size;
    taken_[address] = size;
    return address;
  }
  return 0;
}

bool Heap::release(uint64_t address) {
  std::scoped_lock lock(mutex_);
  auto node = taken_.extract(address);
  if (!node)
    return false;
  auto freed = free_.insert(std::move(node)).position;
  if (auto after = free_.extract(address + freed->second))
    freed->second += after.mapped();
  if (freed != free_.begin())
    if (auto before = std::prev(freed); before->first + before->second == address) {
      before->second += freed->second;
      free_.erase(freed);
    }
  return true;
}

bool Heap::setCapacity(uint64_t bytes) {
  std::scoped_lock lock(mutex_);
  if (!isInUse_)
    capacity_ = bytes;
  return !isInUse_;
}

void Heap::reset() {
  std::scoped_lock lock(mutex_);
  capacity_ = defaultCapacity;
  isInUse_ = false;
  free_.clear();
  taken_.clear();
}

} // namespace ptxopt::emulator
