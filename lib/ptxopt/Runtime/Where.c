/* Says where a pointer leads, by asking the driver, the host and the address tables in turn. */

#include "ptxopt/Runtime/CudaDriver.h"
#include "ptxopt/Runtime/HostMappings.h"
#include "ptxopt/Runtime/LoadedFiles.h"
#include "ptxopt/Runtime/Symbols.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static bool findAllocation(const CudaDriver *driver, uint64_t address, PtxoptPlace *place) {
  enum { MemoryType = 2, IsManaged = 8, DeviceOrdinal = 9, RangeStart = 11, RangeSize = 12 };
  enum { HostMemory = 1 };
  static const int attributes[] = {MemoryType, IsManaged, DeviceOrdinal, RangeStart, RangeSize};
  unsigned memoryType = 0, isManaged = 0;
  PtxoptPlace found = {0};
  void *values[] = {&memoryType, &isManaged, &found.device, &found.base, &found.size};
  if (driver->cuPointerGetAttributes(sizeof values / sizeof *values, attributes, values, address) ||
      memoryType == 0)
    return false;
  found.kind = isManaged                  ? PTXOPT_PLACE_MANAGED
               : memoryType == HostMemory ? PTXOPT_PLACE_PINNED
                                          : PTXOPT_PLACE_DEVICE_MEMORY;
  *place = found;
  return true;
}

static bool findInCurrentContext(const CudaDriver *driver, PtxoptScope scope, uint64_t address,
                                 PtxoptPlace *place) {
  int device;
  unsigned long long context;
  DeviceSymbols *symbols;
  /* Reading the tables would bring back a context that was reset. */
  if (driver->cuCtxGetId(NULL, &context) || driver->cuCtxGetDevice(&device) ||
      ptxoptAcquireSymbols(scope, &symbols))
    return false;
  const DeviceSymbol *symbol = ptxoptSymbolAt(symbols, address);
  if (symbol)
    *place = (PtxoptPlace){.kind = ptxoptIsCode(symbol->kind) ? PTXOPT_PLACE_DEVICE_CODE
                                   : symbol->kind == PTXOPT_GLOBAL_VARIABLE
                                       ? PTXOPT_PLACE_DEVICE_VARIABLE
                                       : PTXOPT_PLACE_CONSTANT_VARIABLE,
                           .device = device,
                           .base = symbol->address,
                           .size = symbol->size,
                           .name = symbol->name->mangled,
                           .demangledName = symbol->name->demangled};
  ptxoptReleaseSymbols(symbols);
  return symbol != NULL;
}

static bool findOnDevice(const CudaDriver *driver, int device, PtxoptScope scope, uint64_t address,
                         PtxoptPlace *place) {
  unsigned flags;
  int isActive = 0;
  void *context;
  if (driver->cuDevicePrimaryCtxGetState(device, &flags, &isActive) || !isActive ||
      driver->cuDevicePrimaryCtxRetain(&context, device))
    return false;
  bool found = false;
  if (driver->cuCtxPushCurrent(context) == 0) {
    found = findInCurrentContext(driver, scope, address, place);
    driver->cuCtxPopCurrent(&context);
  }
  driver->cuDevicePrimaryCtxRelease(device);
  return found;
}

static void findDeviceSymbol(const CudaDriver *driver, PtxoptScope scope, uint64_t address,
                             PtxoptPlace *place) {
  int deviceCount = 0;
  if (findInCurrentContext(driver, scope, address, place) || scope.module ||
      driver->cuDeviceGetCount(&deviceCount))
    return;
  for (int device = 0; device != deviceCount; ++device)
    if (findOnDevice(driver, device, scope, address, place))
      return;
}

PtxoptPlace ptxoptWhere(PtxoptScope scope, const void *pointer) {
  PtxoptPlace place = {.kind = pointer ? PTXOPT_PLACE_UNMAPPED : PTXOPT_PLACE_NULL, .device = -1};
  if (!pointer)
    return place;
  int outerErrno = errno;
  uintptr_t address = (uintptr_t)pointer;
  const CudaDriver *driver = ptxoptLoadedDriver();
  bool isAllocated = driver && findAllocation(driver, address, &place);
  if (!isAllocated &&
      (ptxoptFindInLoadedFiles(address, &place) || ptxoptFindInHostMappings(address, &place)))
    place.device = -1;
  else if (driver && (!isAllocated || place.kind == PTXOPT_PLACE_DEVICE_MEMORY))
    findDeviceSymbol(driver, scope, address, &place);
  place.offset = address - place.base;
  errno = outerErrno;
  return place;
}

int ptxoptDescribe(const PtxoptPlace *place, char *buffer, size_t size) {
  static const char *const kinds[] = {
      [PTXOPT_PLACE_NULL] = "null",
      [PTXOPT_PLACE_UNMAPPED] = "unmapped",
      [PTXOPT_PLACE_HOST_HEAP] = "host heap",
      [PTXOPT_PLACE_HOST_STACK] = "host stack",
      [PTXOPT_PLACE_HOST_DATA] = "host data",
      [PTXOPT_PLACE_HOST_CODE] = "host code",
      [PTXOPT_PLACE_PINNED] = "pinned memory",
      [PTXOPT_PLACE_MANAGED] = "managed memory",
      [PTXOPT_PLACE_DEVICE_MEMORY] = "device memory",
      [PTXOPT_PLACE_DEVICE_VARIABLE] = "__device__ variable",
      [PTXOPT_PLACE_CONSTANT_VARIABLE] = "__constant__ variable",
      [PTXOPT_PLACE_DEVICE_CODE] = "device code",
  };
  if (!place || (size_t)place->kind >= sizeof kinds / sizeof *kinds)
    return -1;
  const char *kind = kinds[place->kind];
  if (place->demangledName)
    return snprintf(buffer, size, "%s %s+0x%" PRIx64, kind, place->demangledName, place->offset);
  if (place->device >= 0)
    return snprintf(buffer, size,
                    "%s of device %d, at offset %" PRIu64 " of %" PRIu64 " bytes from 0x%" PRIx64,
                    kind, place->device, place->offset, place->size, place->base);
  return snprintf(buffer, size, "%s", kind);
}
