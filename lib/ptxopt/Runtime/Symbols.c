#include "ptxopt/Runtime/Symbols.h"

#include "ptxopt/Runtime/CudaDriver.h"
#include "ptxopt/Runtime/Failure.h"
#include "ptxopt/Runtime/LoadedFiles.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { NoCodeForThisGpu = 209, NoSuchSymbol = 500 };

static PtxoptStatus failBadTable(void) {
  return ptxoptFail(PTXOPT_ERROR_BAD_TABLE, "an address table is damaged, or not of version %u",
                    PTXOPT_TABLE_VERSION);
}

/* Reads a table or an index, whose header is followed by records of `recordSize` bytes. The caller
 * frees the copy in any case. */
static PtxoptStatus copyTable(const SideStream *stream, uint64_t address, uint32_t magic,
                              size_t recordSize, PtxoptTableHeader **copy) {
  PtxoptTableHeader header;
  PtxoptStatus status = ptxoptReadDevice(stream, &header, address, sizeof header);
  if (status)
    return status;
  if (header.magic != magic || header.version != PTXOPT_TABLE_VERSION ||
      header.size < sizeof header + header.count * recordSize)
    return failBadTable();
  /* One more byte, so that the last name surely ends. */
  *copy = calloc((size_t)header.size + 1, 1);
  return *copy ? ptxoptReadDevice(stream, *copy, address, header.size) : ptxoptFailOutOfMemory();
}

static PtxoptStatus addEntries(DeviceSymbols *symbols, const PtxoptTableHeader *table,
                               const PtxoptUnit *unit) {
  ++symbols->tableCount;
  if (table->count == 0)
    return PTXOPT_SUCCESS;
  DeviceSymbol *items = realloc(symbols->items, (symbols->count + table->count) * sizeof *items);
  if (!items)
    return ptxoptFailOutOfMemory();
  symbols->items = items;

  const PtxoptTableEntry *entries = (const PtxoptTableEntry *)(table + 1);
  for (const PtxoptTableEntry *entry = entries; entry != entries + table->count; ++entry) {
    if (entry->kind < PTXOPT_KERNEL || entry->kind > PTXOPT_CONSTANT_VARIABLE)
      continue;
    if (entry->nameOffset >= table->size)
      return failBadTable();
    const Name *name = ptxoptInternName((const char *)table + entry->nameOffset);
    if (!name)
      return ptxoptFailOutOfMemory();
    bool isDescriptor = entry->kind == PTXOPT_KERNEL && entry->size == 0;
    items[symbols->count++] = (DeviceSymbol){name,
                                             entry->kind,
                                             isDescriptor ? 0 : entry->address,
                                             entry->size,
                                             entry->flags & PTXOPT_ENTRY_NO_ADDRESS,
                                             unit};
  }
  return PTXOPT_SUCCESS;
}

static PtxoptStatus addTable(DeviceSymbols *symbols, const SideStream *stream, uint64_t address,
                             const PtxoptUnit *unit) {
  PtxoptTableHeader *table = NULL;
  PtxoptStatus status =
      copyTable(stream, address, PTXOPT_TABLE_MAGIC, sizeof(PtxoptTableEntry), &table);
  if (!status && table)
    status = addEntries(symbols, table, unit);
  free(table);
  return status;
}

static PtxoptStatus addIndex(DeviceSymbols *symbols, const SideStream *stream, uint64_t address) {
  PtxoptTableHeader *index = NULL;
  PtxoptStatus status = copyTable(stream, address, PTXOPT_INDEX_MAGIC, sizeof(uint64_t), &index);
  for (uint32_t table = 0; !status && index && table != index->count; ++table)
    status = addTable(symbols, stream, ((const uint64_t *)(index + 1))[table], NULL);
  free(index);
  return status;
}

static PtxoptStatus addModule(DeviceSymbols *symbols, void *module) {
  SideStream stream;
  PtxoptStatus status = ptxoptOpenStream(&stream);
  if (status)
    return status;
  uint64_t address;
  int result = stream.driver->cuModuleGetGlobal(&address, NULL, module, PTXOPT_INDEX_NAME);
  if (result == 0)
    status = addIndex(symbols, &stream, address);
  if (result == NoSuchSymbol) {
    result = stream.driver->cuModuleGetGlobal(&address, NULL, module, PTXOPT_TABLE_NAME);
    if (result == 0)
      status = addTable(symbols, &stream, address, NULL);
  }
  if (result != 0 && result != NoSuchSymbol)
    status = ptxoptCheckCuda(result, "look into the module");
  ptxoptCloseStream(&stream);
  return status;
}

static PtxoptStatus addUnit(DeviceSymbols *symbols, const PtxoptUnit *unit) {
  /* This comes first, since it makes the context if there is none yet. */
  void *anchor = NULL;
  int result = unit->findAnchor(&anchor);
  if (result != 0)
    return result == NoCodeForThisGpu ? PTXOPT_SUCCESS
                                      : ptxoptCheckCuda(result, "load the program's device code");
  SideStream stream;
  PtxoptStatus status = ptxoptOpenStream(&stream);
  if (status)
    return status;
  uint64_t table = 0;
  status = ptxoptReadDevice(&stream, &table, (uintptr_t)anchor, sizeof table);
  if (!status && table)
    status = addTable(symbols, &stream, table, unit);
  ptxoptCloseStream(&stream);
  return status;
}

static PtxoptStatus addProgram(DeviceSymbols *symbols) {
  LoadedUnits units;
  PtxoptStatus status = ptxoptHoldUnits(&units);
  for (size_t index = 0; !status && index != units.count; ++index)
    status = addUnit(symbols, units.items[index].unit);
  ptxoptReleaseUnits(&units);
  return status;
}

static int compareSymbols(const void *leftObject, const void *rightObject) {
  const DeviceSymbol *left = leftObject, *right = rightObject;
  if (left->address != right->address)
    return left->address < right->address ? -1 : 1;
  return strcmp(left->name->mangled, right->name->mangled);
}

static PtxoptStatus readSymbols(PtxoptScope scope, DeviceSymbols *symbols) {
  PtxoptStatus status = scope.module ? addModule(symbols, scope.module) : addProgram(symbols);
  if (symbols->count)
    qsort(symbols->items, symbols->count, sizeof *symbols->items, compareSymbols);
  return status;
}

/* A context's id is never used again, not even after cudaDeviceReset. */
typedef struct CacheKey {
  unsigned long long context;
  unsigned long long loaderGeneration;
} CacheKey;

/* Nothing tells when a context ends, so the oldest entry makes way. */
enum { CacheCapacity = 32 };
static struct {
  CacheKey key;
  DeviceSymbols *symbols;
} cache[CacheCapacity];
static size_t oldestInCache;
/* Never held during a call to CUDA or to the loader, which have locks of their own. */
static pthread_mutex_t cacheMutex = PTHREAD_MUTEX_INITIALIZER;

static bool readContextId(CacheKey *key) {
  const CudaDriver *driver = ptxoptLoadedDriver();
  return driver && driver->cuCtxGetId(NULL, &key->context) == 0;
}

static DeviceSymbols *findInCache(CacheKey key) {
  DeviceSymbols *symbols = NULL;
  pthread_mutex_lock(&cacheMutex);
  for (size_t index = 0; !symbols && index != CacheCapacity; ++index)
    if (memcmp(&cache[index].key, &key, sizeof key) == 0)
      symbols = cache[index].symbols;
  if (symbols)
    ++symbols->references;
  pthread_mutex_unlock(&cacheMutex);
  return symbols;
}

static void addToCache(CacheKey key, DeviceSymbols *symbols) {
  pthread_mutex_lock(&cacheMutex);
  DeviceSymbols *replaced = cache[oldestInCache].symbols;
  cache[oldestInCache].key = key;
  cache[oldestInCache].symbols = symbols;
  oldestInCache = (oldestInCache + 1) % CacheCapacity;
  pthread_mutex_unlock(&cacheMutex);
  if (replaced)
    ptxoptReleaseSymbols(replaced);
}

__attribute__((destructor)) static void emptyCache(void) {
  for (size_t index = 0; index != CacheCapacity; ++index)
    addToCache((CacheKey){0, 0}, NULL);
}

PtxoptStatus ptxoptAcquireSymbols(PtxoptScope scope, DeviceSymbols **result) {
  /* A CUmodule is read anew each time, since its handle may come to mean another module. */
  CacheKey key = {0, ptxoptLoaderGeneration()};
  DeviceSymbols *symbols = !scope.module && readContextId(&key) ? findInCache(key) : NULL;
  if (!symbols) {
    symbols = calloc(1, sizeof *symbols);
    if (!symbols)
      return ptxoptFailOutOfMemory();
    symbols->references = 1;
    PtxoptStatus status = readSymbols(scope, symbols);
    if (status) {
      ptxoptReleaseSymbols(symbols);
      return status;
    }
    if (!scope.module && readContextId(&key)) {
      ++symbols->references;
      addToCache(key, symbols);
    }
  }
  if (symbols->tableCount == 0) {
    ptxoptReleaseSymbols(symbols);
    return ptxoptFail(PTXOPT_ERROR_NO_TABLE,
                      "the %s has no address table for this GPU; build it with ptxopt-nvcc -Xptxas "
                      "-pass=expose-fnaddr",
                      scope.module ? "module" : "program");
  }
  *result = symbols;
  return PTXOPT_SUCCESS;
}

void ptxoptReleaseSymbols(DeviceSymbols *symbols) {
  if (--symbols->references != 0)
    return;
  free(symbols->items);
  free(symbols);
}

const DeviceSymbol *ptxoptSymbolAt(const DeviceSymbols *symbols, uint64_t address) {
  size_t low = 0;
  for (size_t high = symbols->count; low != high;) {
    size_t middle = low + (high - low) / 2;
    if (symbols->items[middle].address <= address)
      low = middle + 1;
    else
      high = middle;
  }
  const DeviceSymbol *last = low ? &symbols->items[low - 1] : NULL;
  return last && address - last->address < last->size ? last : NULL;
}
