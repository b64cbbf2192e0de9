// The job that every tool shares: read PTX, check it, and run passes on it.

#pragma once

#include "ptxopt/IR/Module.h"
#include "ptxopt/Pass/PassManager.h"

namespace ptxopt {

struct AssembleOptions;

/// Names the messages about a kernel's limits, as a pass's name does its own.
inline constexpr llvm::StringLiteral limitsTopic = "limits";

/// How the result is held to the limits of the stock build. See Budget.h.
struct BudgetOptions {
  bool isIgnored = false;
  /// The user's promise that no launch has more threads in a block.
  unsigned maxBlockSize = 1024;
  /// The module's share of the constant bank.
  uint64_t constantBytes = 65536;
  /// Whether a recursion may keep its calls indirect, so that its frames stay small.
  bool mayLeaveCallsIndirect = true;
  /// See Occupancy.h. It suits only a module that ptxas assembles as a whole program.
  bool trimsRegisters = false;
  /// One for each GPU that the module is assembled for.
  std::vector<Measurer> measurers;
  /// The same for the stock module, if nvcc assembles that in another way.
  std::vector<Measurer> stockMeasurers;
};

struct RewriteOptions : PassManagerOptions {
  Pipeline pipeline;
  BudgetOptions budget;
  /// Adds what PTX cannot say to the module, ahead of each run of the passes. It may be empty.
  std::function<void(Module &)> annotate;

  /// Tells the passes how the module will be assembled, and lets them measure it that way.
  /// If there are `architectures`, they count in place of the one in `assembling`.
  void prepareFor(AssembleOptions assembling, ArrayRef<Architecture> architectures = {});
};

struct RewrittenPtx {
  std::unique_ptr<Module> module;
  /// If false, the input text can stand for the module.
  bool changed;
  StackGrowth stackGrowth = {};
};

/// Parses and verifies.
Expected<std::unique_ptr<Module>> readPtx(std::unique_ptr<llvm::MemoryBuffer> ptx);

/// Parses, verifies and runs the pipeline within its budget. Several threads may rewrite modules at
/// once, each with its own engine and streams.
Expected<RewrittenPtx> rewritePtx(std::unique_ptr<llvm::MemoryBuffer> ptx,
                                  const RewriteOptions &options, DiagnosticEngine &diagnostics);

/// The same for a module that was linked from several, or else is as it was parsed.
Expected<RewrittenPtx> rewriteModule(std::unique_ptr<Module> module, bool isLinked,
                                     const RewriteOptions &options, DiagnosticEngine &diagnostics);

} // namespace ptxopt
