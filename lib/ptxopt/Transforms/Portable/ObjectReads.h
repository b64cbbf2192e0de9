// Notes where code first reads an object to call it, so that one in host memory can be named.
//
// A loop that starts with such a read has its first object noted ahead of it. Another is checked in
// each round, but only if it still has a call, beside which that costs little. Where the note may
// be repeated, it is left only for what lies near the program's heap, which takes no branch.

#pragma once

#include "ptxopt/Pass/Pass.h"
#include "ptxopt/Transforms/Portable/HostMemoryChecks.h"

namespace ptxopt {

class ObjectReads {
public:
  /// Before the calls are translated. It takes none unless the host builds objects.
  ObjectReads(Module &module, PassContext &context, const llvm::DenseSet<Function *> &virtuals);

  /// And after.
  void addNotes(HostConstants &constants, AnalysisManager &analyses) const;

private:
  /// The callers of a virtual function or a dispatcher have read its object already.
  void findIn(Function &function, bool isGivenObject, AnalysisManager &analyses);

  Module &module_;
  llvm::DenseSet<Instruction *> reads_;
};

} // namespace ptxopt
