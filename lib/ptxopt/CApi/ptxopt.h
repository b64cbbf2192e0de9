/* The C API of libptxopt.so, for programs that make PTX at run time.
 *
 * Any number of threads may call it at once. It never prints, exits or handles signals. Later
 * releases only add functions, and fields at the end of these structs. */

#pragma once

#include "version.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum PtxoptEmit { PTXOPT_EMIT_PTX = 0, PTXOPT_EMIT_CUBIN = 1 } PtxoptEmit;

typedef enum PtxoptFlag {
  /* Every indirect call lands in this module. */
  PTXOPT_CLOSED_WORLD = 1,
  /* The module is one unit of a device link. */
  PTXOPT_RELOCATABLE = 2,
  /* The passes say what they did and did not do. */
  PTXOPT_REMARKS = 4
} PtxoptFlag;

/* Zero or NULL is the default for each field but the first. */
typedef struct PtxoptOptions {
  /* sizeof(PtxoptOptions) */
  size_t size;
  /* As for -pass=, such as "lint,optimize". */
  const char *passes;
  /* What diagnostics call the input. */
  const char *name;
  /* A PtxoptEmit. */
  unsigned emit;
  /* PtxoptFlag values, joined with |. */
  unsigned flags;
  /* Such as "sm_90". The default is the module's .target. */
  const char *architecture;
  /* One word each, and then NULL. They name no input, output or architecture. */
  const char *const *ptxasOptions;
  /* The CUDA toolkit to use. By default it is found as the tools find it. */
  const char *cudaPath;
} PtxoptOptions;

typedef enum PtxoptSeverity {
  /* It belongs to the last diagnostic before it that is no note. */
  PTXOPT_SEVERITY_NOTE = 0,
  PTXOPT_SEVERITY_REMARK = 1,
  PTXOPT_SEVERITY_WARNING = 2,
  PTXOPT_SEVERITY_ERROR = 3
} PtxoptSeverity;

/* Parts that are not known are "" or 0. */
typedef struct PtxoptDiagnostic {
  PtxoptSeverity severity;
  const char *file;
  unsigned line;
  unsigned column;
  const char *message;
  /* The warning's name, or the pass that made the remark. */
  const char *name;
} PtxoptDiagnostic;

/* No pointer to text is NULL, and all text ends in a NUL. */
typedef struct PtxoptResult {
  /* 0 for success, 1 for bad input or a failed tool, 2 for wrong options. */
  int status;
  /* The PTX or the cubin. It is empty after a failure. The size does not count the NUL. */
  const char *output;
  size_t outputSize;
  /* What passes such as stack-report print. */
  const char *report;
  /* The diagnostics as the tools print them, and what ptxas printed. */
  const char *log;
  const PtxoptDiagnostic *const *diagnostics;
  size_t diagnosticCount;
} PtxoptResult;

/* Parses `size` bytes of PTX, which may end in NULs, runs the passes, and prints or assembles the
 * module. `options` may be NULL. Returns NULL only if there is no memory for the result. */
PtxoptResult *ptxoptRewrite(const char *ptx, size_t size, const PtxoptOptions *options);

/* Frees a result and all that it points to. Does nothing for NULL. */
void ptxoptFreeResult(PtxoptResult *result);

/* The library's release, such as "1.2.3". */
const char *ptxoptVersion(void);

#ifdef __cplusplus
}
#endif
