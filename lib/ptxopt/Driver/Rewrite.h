// The job that every tool shares: read PTX, check it, and run passes on it.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/PassManager.h"

namespace ptxopt {

struct AssembleOptions;

struct RewriteOptions : PassManagerOptions {
  Pipeline pipeline;

  /// Tells the passes how the module will be assembled, and lets them measure it that way.
  void prepareFor(const AssembleOptions &assembling);
};

struct RewrittenPtx {
  std::unique_ptr<Module> module;
  /// If false, the input text can stand for the module.
  bool changed;
};

/// Parses and verifies.
Expected<std::unique_ptr<Module>> readPtx(std::unique_ptr<llvm::MemoryBuffer> ptx);

/// Parses, verifies and runs the pipeline. Several threads may rewrite modules at
/// once, each with its own engine and streams.
Expected<RewrittenPtx> rewritePtx(std::unique_ptr<llvm::MemoryBuffer> ptx,
                                  const RewriteOptions &options, DiagnosticEngine &diagnostics);

} // namespace ptxopt
