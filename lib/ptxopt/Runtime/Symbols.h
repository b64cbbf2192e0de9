/* The content of the address tables in a scope, copied to the host. */

#pragma once

#include "ptxopt/Runtime/Names.h"
#include "ptxopt/Runtime/runtime.h"

#include <stdatomic.h>

typedef struct DeviceSymbol {
  const Name *name;
  PtxoptSymbolKind kind;
  /* 0 if it has none. */
  uint64_t address;
  uint64_t size;
  /* Whether the pass, and not JIT, is why it has no address. */
  bool cannotHaveAddress;
  /* Only to compare with. Null for a CUmodule. */
  const PtxoptUnit *unit;
} DeviceSymbol;

/* Immutable, and sorted by address. */
typedef struct DeviceSymbols {
  DeviceSymbol *items;
  size_t count;
  size_t tableCount;
  atomic_int references;
} DeviceSymbols;

/* Those of the program are kept for each context. Release them only if this succeeds. */
PtxoptStatus ptxoptAcquireSymbols(PtxoptScope scope, DeviceSymbols **symbols);
void ptxoptReleaseSymbols(DeviceSymbols *symbols);

/* The symbol whose bytes hold `address`, or null. */
const DeviceSymbol *ptxoptSymbolAt(const DeviceSymbols *symbols, uint64_t address);

static inline bool ptxoptIsCode(PtxoptSymbolKind kind) {
  return kind == PTXOPT_KERNEL || kind == PTXOPT_DEVICE_FUNCTION;
}
