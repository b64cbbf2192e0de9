// Notes where kernels first read an object to call it, so that one in host memory can be named.

#pragma once

#include "ptxopt/Pass/Pass.h"
#include "ptxopt/Transforms/Utils/AccessNotes.h"

#include "llvm/ADT/DenseSet.h"

namespace ptxopt {

class ObjectReads {
public:
  /// Before the calls are translated. It takes only reads that a thread makes once, which costs no
  /// time, and only if the host builds objects.
  ObjectReads(Module &module, PassContext &context);

  /// And after.
  void addNotes() const;

private:
  void findIn(Function &kernel, AnalysisManager &analyses);

  Module &module_;
  llvm::DenseSet<Instruction *> reads_;
};

} // namespace ptxopt
