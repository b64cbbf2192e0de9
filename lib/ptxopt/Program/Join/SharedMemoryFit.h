// Finds the targets that portable-calls would add, and whose shared memory a kernel has no room
// for.

#pragma once

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/MapVector.h"

namespace ptxopt {

enum class TargetOrigin : uint8_t {
  /// The stock build could call it too.
  Stock,
  /// The program can have no other use for its address, or the user has given up the limits.
  Meant,
  /// It merely fits the call.
  Possible,
};

/// Maps each such function to a kernel that it would overfill. A kernel with dynamic shared memory
/// may already ask for all that is left. So if it could run in the stock build, since the call has
/// targets there or is skipped for a null pointer, a target that is only possible gets none.
llvm::MapVector<Function *, Function *>
findTargetsThatOverfill(Module &module, function_ref<TargetOrigin(const Function &)> originOf);

/// Whether any function but a kernel uses static shared memory.
bool hasFunctionsWithSharedMemory(const Module &module);

/// The largest alignment among the module's arrays of dynamic shared memory, or zero.
uint64_t dynamicAlignment(const Module &module);
/// In a whole program ptxas pads each kernel's static memory to that. Whether this may cost a
/// kernel dynamic memory, though its own arrays ask for less.
bool padsForOtherKernels(Module &module);

} // namespace ptxopt
