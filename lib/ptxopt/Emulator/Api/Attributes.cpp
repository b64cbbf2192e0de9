// What the device says about itself: an H100, but for the features that are not emulated.

#include "ptxopt/Emulator/Api/Libraries.h"

#include <cstring>

namespace ptxopt::emulator {
namespace {

enum : uint8_t { InCuda12 = 1, InCuda13 = 2, InBoth = 3 };
enum : int { NoAttribute = 0, Major = 75, Minor = 76, LastAttribute = 147 };

/// One or more fields of cudaDeviceProp.
struct Property {
  /// The number of its cudaDeviceAttr.
  int attribute;
  int value;
  uint8_t size = sizeof(int);
  uint8_t versions = InBoth;
  uint8_t count = 1;
};

constexpr uint8_t wide = sizeof(size_t), narrow = sizeof(int);
constexpr int kilohertz = 1'980'000;

/// In the order of the structure, from the field after totalGlobalMem. The rest of it is zero.
constexpr Property properties[] = {
    {8, limits::sharedPerBlock, wide},
    {12, limits::registersPerMultiprocessor},
    {10, warpSize},
    {11, INT32_MAX, wide}, // memPitch
    {1, limits::threadsPerBlock},
    {2, 1024}, // maxThreadsDim
    {3, 1024},
    {4, 64},
    {5, INT32_MAX}, // maxGridSize
    {6, UINT16_MAX},
    {7, UINT16_MAX},
    {13, kilohertz, narrow, InCuda12},
    {9, 64 << 10, wide}, // totalConstMem
    {Major, 0},
    {Minor, 0},
    {14, 512, wide},           // textureAlignment
    {51, 32, wide},            // texturePitchAlignment
    {15, 1, narrow, InCuda12}, // deviceOverlap
    {16, limits::multiprocessors},
    {17, 0, narrow, InCuda12},            // kernelExecTimeoutEnabled
    {18, 0},                              // integrated
    {19, 1},                              // canMapHostMemory
    {20, 0, narrow, InCuda12, 2},         // computeMode, and one more size of textures
    {NoAttribute, 0, narrow, InBoth, 39}, // The sizes of textures and surfaces
    {30, 512, wide},                      // surfaceAlignment
    {31, 0},                              // concurrentKernels
    {NoAttribute, 0, narrow, InBoth, 5},  // ECC, the place on the bus, and tccDriver
    {40, 1},                              // asyncEngineCount
    {41, 1},                              // unifiedAddressing
    {36, 2'619'000, narrow, InCuda12},    // memoryClockRate
    {37, 5120},                           // memoryBusWidth
    {38, 50 << 20},                       // l2CacheSize
    {108, 0},                             // persistingL2CacheMaxSize
    {39, limits::warpsPerMultiprocessor * 32},
    {78, 1}, // streamPrioritiesSupported
    {79, 1}, // globalL1CacheSupported
    {80, 1}, // localL1CacheSupported
    {81, limits::sharedPerMultiprocessor, wide},
    {82, limits::registersPerMultiprocessor},
    {83, 1},                             // managedMemory
    {NoAttribute, 0, narrow, InBoth, 3}, // The board, and hostNativeAtomicSupported
    {87, 2, narrow, InCuda12},           // singleToDoublePrecisionPerfRatio
    {88, 0},                             // pageableMemoryAccess
    {89, 1},                             // concurrentManagedAccess
    {90, 1},                             // computePreemptionSupported
    {91, 1},                             // canUseHostPointerForRegisteredMem
    {95, 1},                             // cooperativeLaunch
    {96, 0, narrow, InCuda12},           // cooperativeMultiDeviceLaunch
    {97, limits::sharedPerBlockOptIn, wide},
    {NoAttribute, 0, narrow, InBoth, 2}, // The use of the host's page tables
    {106, limits::blocksPerMultiprocessor},
    {109, 0}, // accessPolicyMaxWindowSize
    {111, limits::reservedShared, wide},
    {99, 1},                             // hostRegisterSupported
    {NoAttribute, 0, narrow, InBoth, 3}, // Sparse arrays, read-only registration, semaphores
    {115, 1},                            // memoryPoolsSupported
};

int valueOf(Device &device, const Property &property) {
  unsigned capability = device.libraries->architecture().number;
  return property.attribute == Major   ? capability / 10
         : property.attribute == Minor ? capability % 10
                                       : property.value;
}

Status getProperties(void *structure, int ordinal, uint8_t version, size_t size) {
  constexpr size_t totalMemoryOffset = 288;
  return runtimeQuery([&](Device &device) {
    if (!structure || ordinal != 0)
      return structure ? Status::InvalidDevice : Status::InvalidValue;
    char *bytes = static_cast<char *>(std::memset(structure, 0, size));
    llvm::copy(StringRef(deviceName), bytes);
    size_t at = totalMemoryOffset;
    auto append = [&](uint64_t value, size_t width) {
      at = llvm::alignTo(at, width) + width;
      std::memcpy(bytes + at - width, &value, width);
    };
    append(DeviceMemory::capacity(), wide);
    for (const Property &property : properties)
      for (unsigned index = 0; property.versions & version && index < property.count; ++index)
        append(valueOf(device, property), property.size);
    return Status::Success;
  });
}

constexpr int heapSizeLimit = 2;
/// By the numbers of cudaLimit.
constexpr uint64_t defaultLimits[] = {limits::defaultStack, 8'650'752, 0, 2, 2048, 64, 0};

} // namespace

Status getDeviceAttribute(Device &device, int *value, int attribute) {
  if (attribute <= NoAttribute || attribute > LastAttribute)
    return Status::InvalidValue;
  for (const Property &property : properties)
    if (property.attribute == attribute)
      return give(value, valueOf(device, property));
  return give(value, 0);
}

Status getLimit(Device &device, size_t *value, int limit) {
  if (size_t(limit) >= std::size(defaultLimits))
    return Status::InvalidValue;
  if (limit == heapSizeLimit)
    return give(value, device.machine.heap.capacity());
  return give(value, device.limits.try_emplace(limit, defaultLimits[limit]).first->second);
}

Status setLimit(Device &device, int limit, size_t value) {
  if (size_t(limit) >= std::size(defaultLimits))
    return Status::InvalidValue;
  if (Status status = device.wait(device.lastTicket()); failed(status))
    return status;
  if (limit == heapSizeLimit)
    return require(device.machine.heap.setCapacity(value));
  if (limit == stackSizeLimit && value > limits::largestStack)
    return Status::InvalidValue;
  device.limits[limit] = limit == stackSizeLimit ? llvm::alignTo(value, 16) : value;
  return Status::Success;
}

extern "C" Status cudaGetDeviceProperties(void *structure, int ordinal) {
  return getProperties(structure, ordinal, InCuda13, 1008);
}

extern "C" Status cudaGetDeviceProperties_v2(void *structure, int ordinal) {
  return getProperties(structure, ordinal, InCuda12, 1032);
}

} // namespace ptxopt::emulator
