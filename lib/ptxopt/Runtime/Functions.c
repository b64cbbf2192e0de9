/* The calls that find and list functions. */

#include "ptxopt/Runtime/CudaDriver.h"
#include "ptxopt/Runtime/Failure.h"
#include "ptxopt/Runtime/LoadedFiles.h"
#include "ptxopt/Runtime/Symbols.h"

#include <inttypes.h>
#include <string.h>

static PtxoptStatus failNullArgument(const char *call) {
  return ptxoptFail(PTXOPT_ERROR_INVALID_ARGUMENT, "%s was given a null pointer", call);
}

static PtxoptFunction describe(const DeviceSymbol *symbol) {
  return (PtxoptFunction){symbol->name->mangled, symbol->name->demangled, symbol->kind,
                          symbol->address, symbol->size};
}

/* Units that are linked together each list the inline functions that they share. */
static bool isSame(const DeviceSymbol *left, const DeviceSymbol *right) {
  return left->name == right->name && left->address == right->address;
}

/* 0 for no match. A match in the caller's own unit beats one elsewhere, and then an exact one. */
static int rank(const DeviceSymbol *symbol, PtxoptScope scope, const char *name) {
  if (!ptxoptIsCode(symbol->kind) || !ptxoptNameMatches(symbol->name, name))
    return 0;
  return 1 + (strcmp(symbol->name->mangled, name) == 0) + 2 * (symbol->unit == scope.unit);
}

static PtxoptStatus findByName(const DeviceSymbols *symbols, PtxoptScope scope, const char *name,
                               PtxoptFunction *function) {
  const DeviceSymbol *best = NULL, *rival = NULL;
  int bestRank = 0;
  for (size_t index = 0; index != symbols->count; ++index) {
    const DeviceSymbol *symbol = &symbols->items[index];
    int symbolRank = rank(symbol, scope, name);
    if (symbolRank > bestRank) {
      bestRank = symbolRank;
      best = symbol;
      rival = NULL;
    } else if (best && symbolRank == bestRank && !isSame(symbol, best)) {
      rival = symbol;
    }
  }

  if (!best)
    return ptxoptFail(PTXOPT_ERROR_NOT_FOUND,
                      "no function named '%s' is exposed. If only host code names it, the compiler "
                      "dropped it: build its file with ptxopt-nvcc -Xptxas -pass=expose-fnaddr, or "
                      "keep it with ptxopt::addressOf",
                      name);
  if (rival && strcmp(best->name->demangled, rival->name->demangled) == 0)
    return ptxoptFail(PTXOPT_ERROR_AMBIGUOUS,
                      "several files have their own %s; ask from the one whose kernels call it",
                      best->name->demangled);
  if (rival)
    return ptxoptFail(PTXOPT_ERROR_AMBIGUOUS, "'%s' could be %s or %s", name, best->name->demangled,
                      rival->name->demangled);
  if (best->address == 0)
    return ptxoptFail(PTXOPT_ERROR_NO_ADDRESS, "%s has no address: %s", best->name->demangled,
                      best->cannotHaveAddress
                          ? "expose-fnaddr said why in a warning"
                          : "its PTX was compiled by the driver's JIT or by plain ptxas, so build "
                            "a cubin for this GPU with ptxopt");
  *function = describe(best);
  return PTXOPT_SUCCESS;
}

PtxoptStatus ptxoptFindFunction(PtxoptScope scope, const char *name, PtxoptFunction *function) {
  if (!name || !function)
    return failNullArgument(__func__);
  DeviceSymbols *symbols;
  PtxoptStatus status = ptxoptAcquireSymbols(scope, &symbols);
  if (status)
    return status;
  status = findByName(symbols, scope, name, function);
  ptxoptReleaseSymbols(symbols);
  return status;
}

/* The CUfunction of a kernel's stub, or null. Each file may have a CUDA runtime of its own. */
static void *findKernel(const void *stub) {
  LoadedUnits units;
  void *kernel = NULL;
  size_t count = ptxoptHoldUnits(&units) == PTXOPT_SUCCESS ? units.count : 0;
  for (size_t index = 0; !kernel && index != count; ++index) {
    const LoadedUnit *unit = &units.items[index];
    bool isFirstOfFile = index == 0 || strcmp(unit->file, unit[-1].file) != 0;
    if (isFirstOfFile && unit->unit->findKernel(stub, &kernel) != 0)
      kernel = NULL;
  }
  ptxoptReleaseUnits(&units);
  return kernel;
}

PtxoptStatus ptxoptFindFunctionOf(PtxoptScope scope, const void *pointer,
                                  PtxoptFunction *function) {
  if (!pointer || !function)
    return failNullArgument(__func__);

  void *kernel = scope.module ? NULL : findKernel(pointer);
  const CudaDriver *driver = ptxoptLoadedDriver();
  void *module = NULL;
  const char *name = NULL;
  if (kernel && driver && driver->cuFuncGetName && driver->cuFuncGetName(&name, kernel) == 0 &&
      driver->cuFuncGetModule(&module, kernel) == 0) {
    PtxoptStatus status = ptxoptFindFunction(ptxoptModule(module), name, function);
    /* A device link by plain nvcc leaves no index. */
    return status == PTXOPT_ERROR_NO_TABLE ? ptxoptFindFunction(scope, name, function) : status;
  }

  PtxoptPlace place = {0};
  if (!ptxoptFindInLoadedFiles((uintptr_t)pointer, &place) || place.kind != PTXOPT_PLACE_HOST_CODE)
    return ptxoptFail(PTXOPT_ERROR_INVALID_ARGUMENT, "%p is not a function of the host", pointer);
  if (!place.name)
    return ptxoptFail(PTXOPT_ERROR_NOT_FOUND,
                      "the function at %p has no name, since its file is stripped; use "
                      "ptxopt::addressOf, or give the name",
                      pointer);
  /* The two sides mangle a file-local function differently. */
  return ptxoptFindFunction(scope, place.demangledName, function);
}

PtxoptStatus ptxoptListFunctions(PtxoptScope scope, PtxoptFunction *functions, size_t capacity,
                                 size_t *count) {
  if (!count || (capacity && !functions))
    return failNullArgument(__func__);
  *count = 0;
  DeviceSymbols *symbols;
  PtxoptStatus status = ptxoptAcquireSymbols(scope, &symbols);
  if (status)
    return status;
  for (size_t index = 0; index != symbols->count; ++index) {
    const DeviceSymbol *symbol = &symbols->items[index];
    if (!ptxoptIsCode(symbol->kind) || (index && isSame(symbol, symbol - 1)))
      continue;
    if (*count < capacity)
      functions[*count] = describe(symbol);
    ++*count;
  }
  ptxoptReleaseSymbols(symbols);
  return PTXOPT_SUCCESS;
}

PtxoptStatus ptxoptFunctionAt(PtxoptScope scope, uint64_t address, PtxoptFunction *function,
                              uint64_t *offset) {
  if (!function)
    return failNullArgument(__func__);
  DeviceSymbols *symbols;
  PtxoptStatus status = ptxoptAcquireSymbols(scope, &symbols);
  if (status)
    return status;
  const DeviceSymbol *symbol = ptxoptSymbolAt(symbols, address);
  if (symbol && ptxoptIsCode(symbol->kind)) {
    *function = describe(symbol);
    if (offset)
      *offset = address - symbol->address;
  } else {
    status = ptxoptFail(PTXOPT_ERROR_NOT_FOUND,
                        "0x%" PRIx64 " is not in the machine code of an exposed function (under "
                        "JIT, no address is)",
                        address);
  }
  ptxoptReleaseSymbols(symbols);
  return status;
}
