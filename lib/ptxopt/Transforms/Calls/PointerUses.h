// Finds the code that depends on what function pointers and vtable pointers hold.

#pragma once

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

class AnalysisManager;

struct PointerUses {
  bool callsIndirectly = false;
  bool takesAddresses = false;
  bool readsVirtualBases = false;

  /// Whether a pointer or an object from elsewhere can make the module go wrong.
  bool consumes() const { return callsIndirectly || readsVirtualBases; }
  bool needsLink() const { return consumes() || takesAddresses; }
};

PointerUses findPointerUses(Module &module);

/// Adds the loads that may read a vtable's slot: their result is called, or compared with a
/// function's address, and their address may come from an object.
void findSlotLoads(Function &function, AnalysisManager &analyses,
                   llvm::SetVector<Instruction *> &loads);

/// The loads that may read one of the offsets that lie before a vtable's slots.
std::vector<Instruction *> findOffsetLoads(Function &function, AnalysisManager &analyses);

} // namespace ptxopt
