// When copying code for each value of a pointer is legal, and when it pays.

#pragma once

#include "ptxopt/Analysis/Uniformity.h"
#include "ptxopt/Pass/Pass.h"
#include "ptxopt/Transforms/Utils/Versioning.h"

namespace ptxopt {

/// Collects versionings of one function that do not overlap, so that all can be
/// planned from one set of analyses and then applied.
class VersioningPlanner {
public:
  struct Limits {
    /// The size of all the copies of one region, or for a loop, of those that are new.
    unsigned region;
    /// The same for the function.
    unsigned function;
    /// The shared code that each removed dispatch pays for.
    unsigned shared;

    /// Takes the options `max-size`, `max-growth` and `max-shared`.
    explicit Limits(PassOptions &options);
  };

  VersioningPlanner(Function &function, PassContext &context, const CallGraph &graph,
                    Limits limits);

  /// Whether no accepted region has the block.
  bool isFree(const BasicBlock &block) const { return !claimed_.contains(&block); }

  /// Accepts the region if it removes some of `dispatches`, and that is legal and pays.
  /// `sample` is a register that holds the pointer. Returns how many it removes.
  unsigned consider(Region region, ArrayRef<const Dispatch *> dispatches, Register &sample);

  ArrayRef<Versioning> accepted() const { return accepted_; }

private:
  Function &function_;
  PassContext &context_;
  const CallGraph &graph_;
  Limits limits_;
  unsigned spent_ = 0;
  llvm::DenseSet<const BasicBlock *> claimed_;
  std::vector<Versioning> accepted_;
};

/// Edits a function with the help of a planner.
using VersioningTransform = Changed (*)(Function &, PassContext &, VersioningPlanner &);

/// A function pass that takes the options of VersioningPlanner::Limits.
std::unique_ptr<Pass> makeVersioningPass(PassOptions &options, VersioningTransform transform);

} // namespace ptxopt
