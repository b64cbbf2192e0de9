// The host's constant tables of functions. Each has a copy on the device, which start-up code
// fills. Its pointers need no translation, since every module knows a function by the host's
// address.

#pragma once

#include "ptxopt/Analysis/HostProgram.h"
#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

class AnalysisManager;

Variable &addTableCopy(Module &module, HostProgram &host, const HostTable &table);

/// The other loads through the pointers of `slotLoads`, which may read the data beside a function.
std::vector<Instruction *> findLoadsBeside(const llvm::SetVector<Instruction *> &slotLoads,
                                           Function &function, AnalysisManager &analyses);

} // namespace ptxopt
