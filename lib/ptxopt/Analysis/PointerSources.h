// Follows a function pointer back to where it came from.

#pragma once

#include "ptxopt/Analysis/CallGraph.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

struct PointerSources {
  /// The functions whose addresses were seen to flow into the pointer.
  llvm::SetVector<Function *> functions;
  /// Whether it can hold no other function. A table that the host could
  /// overwrite suggests its functions, but proves nothing.
  bool isComplete = true;
};

/// Looks through copies, selects, tables, arguments and results. In a closed
/// world no other module can call a visible function.
PointerSources findPointerSources(Function &function, const Operand &pointer, bool isClosedWorld,
                                  AnalysisManager &analyses);

} // namespace ptxopt
