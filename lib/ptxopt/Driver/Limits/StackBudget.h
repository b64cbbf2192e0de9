// Compares the stack that a kernel's recursions take with what they took in the stock build.

#pragma once

#include "ptxopt/Analysis/CallPaths.h"
#include "ptxopt/Pass/Resources.h"

namespace ptxopt {

/// A kernel in one build of its module.
struct MeasuredKernel {
  Function &kernel;
  const CallPaths &paths;
  const Resources &resources;

  const FunctionResources &own() const { return resources.find(kernel.name())->second; }
  /// Zero for a function that ptxas inlined or dropped.
  unsigned frameOf(StringRef function) const;
};

bool reachesRecursion(Function &kernel, const CallPaths &paths);

struct StackOverrun {
  struct Frame {
    std::string function;
    unsigned stockBytes, bytes;

    std::string describe() const;
  };
  /// The functions of a stock recursion that now take more for each level.
  std::vector<Frame> grownFrames;
  /// The functions whose large frames have become part of the kernel's, as ptxas makes them once
  /// all their calls are direct. They then lie on the stack while a recursion runs.
  std::vector<Function *> pooledFrames = {};
  /// If not zero: the stack that the kernel must ask for, to go as deep as it could under the
  /// default limit.
  uint64_t reserve = 0;
  /// The same for any other limit.
  StackGrowth growth = {};
};

StackOverrun compareStacks(const MeasuredKernel &stock, const MeasuredKernel &now);

} // namespace ptxopt
