#include "ptxopt/Runtime/Failure.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char lastError[1024];

const char *ptxoptLastError(void) { return lastError; }

PtxoptStatus ptxoptFail(PtxoptStatus status, const char *format, ...) {
  int length = snprintf(lastError, sizeof lastError, "ptxopt: ");
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(lastError + length, sizeof lastError - length, format, arguments);
  va_end(arguments);
  return status;
}

PtxoptStatus ptxoptFailOutOfMemory(void) {
  return ptxoptFail(PTXOPT_ERROR_OUT_OF_MEMORY, "out of memory");
}
