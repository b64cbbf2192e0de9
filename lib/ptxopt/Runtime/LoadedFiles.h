/* What the program and its shared libraries hold: units with device code, and host symbols. */

#pragma once

#include "ptxopt/Runtime/runtime.h"

#include <stdbool.h>

/* A positive number that changes whenever a library is loaded or unloaded. */
unsigned long long ptxoptLoaderGeneration(void);

typedef struct LoadedUnit {
  const PtxoptUnit *unit;
  char *file;
  /* Keeps the file loaded. */
  void *handle;
} LoadedUnit;

typedef struct LoadedUnits {
  LoadedUnit *items;
  size_t count;
} LoadedUnits;

/* Finds the units by their notes. They stay loaded until released, as they must be in any case. */
PtxoptStatus ptxoptHoldUnits(LoadedUnits *units);
void ptxoptReleaseUnits(LoadedUnits *units);

/* If `address` lies in a loaded file, fills in all of `place` but its device and offset. */
bool ptxoptFindInLoadedFiles(uintptr_t address, PtxoptPlace *place);
