/* Records why a call failed, for ptxoptLastError. */

#pragma once

#include "ptxopt/Runtime/runtime.h"

/* Returns `status`. */
__attribute__((format(printf, 2, 3))) PtxoptStatus ptxoptFail(PtxoptStatus status,
                                                              const char *format, ...);

PtxoptStatus ptxoptFailOutOfMemory(void);
