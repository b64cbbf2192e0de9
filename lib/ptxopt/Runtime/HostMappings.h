/* The host's memory that no loaded file accounts for: heaps, stacks and mapped files. */

#pragma once

#include "ptxopt/Runtime/runtime.h"

#include <stdbool.h>

/* If the host can access `address`, fills in the kind, the base and the size of `place`. */
bool ptxoptFindInHostMappings(uintptr_t address, PtxoptPlace *place);
