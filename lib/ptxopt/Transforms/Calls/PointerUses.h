// Finds the code that depends on what function pointers and vtable pointers hold.

#pragma once

#include "ptxopt/IR/Module.h"

#include "llvm/ADT/SetVector.h"

namespace ptxopt {

class AnalysisManager;
class DefUse;

struct PointerUses {
  bool callsIndirectly = false;
  bool takesAddresses = false;
  bool readsVirtualBases = false;

  /// Whether a pointer or an object from elsewhere can make the module go wrong.
  bool consumes() const { return callsIndirectly || readsVirtualBases; }
  bool needsLink() const { return consumes() || takesAddresses; }
};

PointerUses findPointerUses(Module &module);

/// Whether the instruction loads through a pointer that may come from an object, perhaps in halves,
/// and perhaps by way of the caller.
bool mayReadVtable(const Instruction &load, const DefUse &defUse);

/// Adds the loads that may read a vtable's slot: their result is called, or compared with a
/// function's address, and their address may come from an object or that function is in `virtuals`.
void findSlotLoads(Function &function, AnalysisManager &analyses,
                   const llvm::DenseSet<Function *> &virtuals,
                   llvm::SetVector<Instruction *> &loads);

/// The loads that may read one of the offsets that lie before a vtable's slots.
std::vector<Instruction *> findOffsetLoads(Function &function, AnalysisManager &analyses);

/// Whether one of those is added to the pointer to the very object that gave its address, as in
/// `(char *)object + object->vtable[-3]`.
bool findsVirtualBase(const Instruction &load, AnalysisManager &analyses);

/// The loads of that kind that find the object whose vtable `slotLoad` reads.
SmallVector<Instruction *> findVirtualBasesOf(const Instruction &slotLoad,
                                              AnalysisManager &analyses);

/// Whether the result of a load serves only to choose among `virtuals`.
/// C++ has no way to copy a slot elsewhere, so only a load from a vtable can then lead to a call.
bool choosesVirtualFunction(const Instruction &load, AnalysisManager &analyses,
                            const llvm::DenseSet<Function *> &virtuals);

} // namespace ptxopt
