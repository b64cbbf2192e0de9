// Runs passes on the GPU code inside a cubin, a fat binary, an object, an archive or a linked
// file: extract the PTX, rewrite it, assemble it, and put both back.

#pragma once

#include "ptxopt/Driver/Rewrite.h"
#include "ptxopt/ISA/Target.h"
#include "ptxopt/Support/Jobs.h"
#include "ptxopt/Support/NameFilter.h"
#include "ptxopt/Toolchain/Toolkit.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace ptxopt {

/// What to do with a cubin that has no PTX to rebuild it from, and with LTO IR.
enum class StalePolicy {
  Error,
  Keep,
  Drop,
  /// Keep it, but make a cubin's kernel addresses real, which needs no PTX.
  Retype,
};

struct BinaryRewriteOptions {
  /// Whether a module is relocatable, and whether its world is closed, is read from its entries.
  RewriteOptions rewrite = {};
  Toolkit toolkit = {};
  /// They follow the options that are stored with the PTX.
  std::vector<std::string> ptxasOptions = {};
  /// If there are any, the code for other architectures is left alone.
  std::vector<Architecture> architectures = {};
  /// Unless it is empty, only modules that define a function that it accepts are rewritten.
  NameFilter functions = {};
  StalePolicy stale = StalePolicy::Error;
  JobOptions jobs = {};
};

/// Returns the new file. Modules that no pass changes keep their bytes.
Expected<std::string> rewriteBinary(llvm::MemoryBufferRef input,
                                    const BinaryRewriteOptions &options,
                                    DiagnosticEngine &diagnostics);

} // namespace ptxopt
