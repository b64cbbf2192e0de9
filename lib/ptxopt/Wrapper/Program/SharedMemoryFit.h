// Finds the targets that portable-calls would add, and whose shared memory a kernel has no room
// for.

#pragma once

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {

enum class TargetOrigin : uint8_t {
  /// The stock build could call it too.
  Stock,
  /// The unit's own, which only the host names.
  Own,
  Borrowed,
};

/// Maps each such function to a kernel that it would overfill. A kernel with dynamic shared memory
/// may already ask for all that is left, so a borrowed function gets none there if the call has
/// targets in the stock build.
llvm::MapVector<Function *, Function *>
findTargetsThatOverfill(Module &module, function_ref<TargetOrigin(const Function &)> originOf);

} // namespace ptxopt
